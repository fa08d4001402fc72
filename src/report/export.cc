#include "kgprobe/report/export.h"

#include <fmt/format.h>

#include <array>

#include "kgprobe/base/strings.h"
#include "kgprobe/report/question_reader.h"

namespace kgprobe {
namespace {

constexpr auto kKeptFields = std::to_array<std::string_view>({"schema",
                                                              "dataset",
                                                              "id",
                                                              "index",
                                                              "of",
                                                              "answer",
                                                              "twins",
                                                              "variant",
                                                              "choice_order",
                                                              "grounding",
                                                              "evidence_total",
                                                              "extraction",
                                                              "model",
                                                              "base",
                                                              "base_check",
                                                              "band",
                                                              "band_edges",
                                                              "confidence",
                                                              "ranking",
                                                              "intervention",
                                                              "statements",
                                                              "conditions",
                                                              "statements_check"});
constexpr auto kKeptOfStatements =
    std::to_array<std::string_view>({"kind", "target", "relations", "weight", "logprobs"});

Json only(Json& object, std::span<const std::string_view> keys) {
  Json kept = Json::object();
  for (const std::string_view key : keys) {
    if (object.contains(key)) kept[key] = std::move(object[key]);
  }
  return kept;
}

// Through text, so that it is written as briefly as it reads.
void round_field(Json& object, std::string_view key, fmt::format_string<double> form) {
  if (!object.contains(key)) return;
  for (Json& number : object[key]) {
    if (number.is_number_float())
      number = parse_number(fmt::format(form, number.get<double>())).value_or(0);
  }
}

}  // namespace

RecordStream export_scores(RecordStream input) {
  const auto reader = std::make_shared<QuestionReader>(Reanalysis());
  return transform_records(std::move(input), [reader](Record& record) {
    reader->read(record);  // What a report would refuse is better found before the texts are gone.
    Json& fields = record.fields = only(record.fields, kKeptFields);
    for (Json& condition : fields["conditions"]) {
      for (const char* key : {"probs", "standard_error"}) round_field(condition, key, "{:.6g}");
    }
    if (!record.has("statements")) return;
    if (fields["statements"].is_string())
      fields["statements"] = parse_json_line(record.text("statements"));
    for (Json& statement : fields["statements"]) {
      statement = only(statement, kKeptOfStatements);
      round_field(statement, "logprobs", "{:.4f}");
    }
  });
}

}  // namespace kgprobe
