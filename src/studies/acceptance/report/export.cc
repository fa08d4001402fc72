#include "analysis/export.h"

#include <fmt/format.h>

#include "base/json_line.h"
#include "base/strings.h"
#include "studies/acceptance/fields.h"
#include "studies/acceptance/report/question_reader.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

// clang-format off
constexpr auto kScoredFields = std::to_array<KeptField>({
    {"grounding", "answer_concepts"}, {"evidence_total", "#"}, {"extraction", "style"}, {"model"},
    {"base"}, {"base_check", "mean_error skipped"}, {"band"}, {"band_edges", "#"},
    {"confidence", "#"}, {"ranking", "#"}, {"intervention"}, {"statements"}, {"conditions"},
    {"statements_check", "mean_error skipped"}});
// clang-format on
constexpr auto kKeptOfStatements = std::to_array<std::string_view>(
    {"kind", "target", "relations", "weight", "logprobs", "unlisted"});

// Through text, so that it is written as briefly as it reads.
void round_field(Json& object, std::string_view key, fmt::format_string<double> form) {
  if (!object.contains(key)) return;
  for (Json& number : object[key]) {
    if (number.is_number_float())
      number = parse_number(fmt::format(form, number.get<double>())).value_or(0);
  }
}

void export_scores(QuestionReader& reader, Record& record, Json& kept) {
  // What a report would refuse is better found before the texts are gone.
  if (!is_base_unmeasured(record)) reader.read(record);
  move_fields(record, kScoredFields, kept);
  for (Json& condition : kept["conditions"]) {
    for (const char* key : {"probs", "standard_error"}) round_field(condition, key, "{:.6g}");
  }
  if (member(kept, "statements").is_null()) return;
  Json& statements = kept["statements"];
  if (statements.is_string()) statements = parse_json_line(statements.get<std::string>());
  keep_in_each(statements, kKeptOfStatements);
  for (Json& statement : statements) round_field(statement, "logprobs", "{:.4f}");
}

}  // namespace

Exporter score_exporter() {
  return [reader = std::make_shared<QuestionReader>(Reanalysis())](Record& record, Json& kept) {
    export_scores(*reader, record, kept);
  };
}

}  // namespace kgprobe
