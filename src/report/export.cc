#include "kgprobe/report/export.h"

#include <fmt/format.h>

#include <array>

#include "kgprobe/base/strings.h"
#include "report/kscope/sampled_results.h"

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
                                                              "statements_check",
                                                              "paraphrasing",
                                                              "distraction",
                                                              "augmentation",
                                                              "sampling",
                                                              "samples",
                                                              "status",
                                                              "features",
                                                              "feature_models"});
constexpr auto kKeptOfSamples = std::to_array<std::string_view>(
    {"counts", "invalid", "truncated", "failed", "readings", "wordings", "clusters", "unmeasured"});
constexpr auto kKeptOfClusters = std::to_array<std::string_view>({"correct"});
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

void shorten_scores(Record& record) {
  Json& fields = record.fields;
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
}

void keep_in_each(Json& items, std::span<const std::string_view> keys) {
  if (items.is_primitive()) items = nullptr;  // It could be a text, and a loop would visit it.
  for (Json& item : items) item = only(item, keys);
}

void drop_responses(Json& samples) {
  keep_in_each(samples, kKeptOfSamples);
  for (Json& entry : samples) {
    if (entry.contains("clusters")) keep_in_each(entry["clusters"], kKeptOfClusters);
  }
}

}  // namespace

RecordStream export_scores(RecordStream input) {
  const auto reader = std::make_shared<QuestionReader>(Reanalysis());
  return transform_records(std::move(input), [reader](Record& record) {
    // What a report would refuse is better found before the texts are gone.
    const bool is_scored = !is_sampled(record) || record.has("conditions");
    if (is_scored) reader->read(record);
    if (is_sampled(record)) SampledResults({}).add(record);
    // Without KScope's stages, fields of these names are the user's own.
    if (!is_sampled(record)) {
      for (const char* name : {"samples", "status", "features", "sampling"})
        record.fields.erase(name);
    }
    if (!is_scored) record.fields.erase("statements");
    record.fields = only(record.fields, kKeptFields);
    if (is_scored) shorten_scores(record);
    if (record.has("samples")) drop_responses(record.fields["samples"]);
  });
}

}  // namespace kgprobe
