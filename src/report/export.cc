#include "kgprobe/report/export.h"

#include <fmt/format.h>

#include <array>

#include "kgprobe/acceptance/score.h"
#include "kgprobe/base/strings.h"
#include "report/kscope/sampled_results.h"

namespace kgprobe {
namespace {

enum class Kept { kAlways, kIfScored, kIfSampled };

// A user's field may have any of these names, so each must also look as kgprobe writes it.
struct KeptField {
  std::string_view name;
  Kept when = Kept::kAlways;
  std::string_view keys{};  // It has one of these; "#" stands for numbers alone.
};

// clang-format off
constexpr auto kKeptFields = std::to_array<KeptField>({
    {"schema"}, {"dataset"}, {"id"}, {"index"}, {"of"}, {"digest"}, {"answer", Kept::kAlways, "#"},
    {"twins", Kept::kAlways, "#"}, {"variant"}, {"choice_order", Kept::kAlways, "#"},
    {"grounding", Kept::kIfScored, "answer_concepts"}, {"evidence_total", Kept::kIfScored, "#"},
    {"extraction", Kept::kIfScored, "style"}, {"model"}, {"base", Kept::kIfScored},
    {"base_check", Kept::kIfScored, "mean_error skipped"}, {"band", Kept::kIfScored},
    {"band_edges", Kept::kIfScored, "#"}, {"confidence", Kept::kIfScored, "#"},
    {"ranking", Kept::kIfScored, "#"}, {"intervention", Kept::kIfScored},
    {"statements", Kept::kIfScored}, {"conditions", Kept::kIfScored},
    {"statements_check", Kept::kIfScored, "mean_error skipped"},
    {"paraphrasing", Kept::kIfSampled, "rejected missing"},
    {"distraction", Kept::kIfSampled, "rejected missing"},
    {"augmentation", Kept::kIfSampled, "rewrites"}, {"sampling", Kept::kIfSampled},
    {"samples", Kept::kIfSampled}, {"status", Kept::kIfSampled}, {"features", Kept::kIfSampled},
    {"feature_models", Kept::kIfSampled, "embedder"},
});
// clang-format on
constexpr auto kKeptOfSamples = std::to_array<std::string_view>(
    {"counts", "invalid", "truncated", "failed", "readings", "wordings", "clusters", "unmeasured"});
constexpr auto kKeptOfClusters = std::to_array<std::string_view>({"correct"});
constexpr auto kKeptOfStatements = std::to_array<std::string_view>(
    {"kind", "target", "relations", "weight", "logprobs", "unlisted"});

Json only(Json& object, std::span<const std::string_view> keys) {
  Json kept = Json::object();
  for (const std::string_view key : keys) {
    if (object.contains(key)) kept[key] = std::move(object[key]);
  }
  return kept;
}

bool has_only_numbers(const Json& value) {
  return value.is_array() ? std::ranges::all_of(value, has_only_numbers)
                          : value.is_number() || value.is_null();
}

void keep_own_fields(Record& record, bool is_scored) {
  Json& fields = record.fields;
  const bool was_sampled = is_sampled(record);
  if (!member(fields, "feature_models").contains("embedder")) fields.erase("features");
  if (!is_scored && record.has("sampling") &&
      member(member(fields, "model"), "name") != member(fields.at("sampling"), "name")) {
    fields.erase("model");
  }
  Json kept = Json::object();
  for (const auto& [name, when, keys] : kKeptFields) {
    if (!fields.contains(name) || (when == Kept::kIfScored && !is_scored) ||
        (when == Kept::kIfSampled && !was_sampled)) {
      continue;
    }
    Json& value = fields[name];
    const auto has_key = [&](std::string_view key) {
      return key == "#" ? has_only_numbers(value) : value.contains(key);
    };
    if (keys.empty() || std::ranges::any_of(split(keys, ' '), has_key))
      kept[name] = std::move(value);
  }
  fields = std::move(kept);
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
    if (is_scored && !is_base_unmeasured(record)) reader->read(record);
    if (is_sampled(record)) SampledResults({}).add(record);
    const QuestionDigest digest = digest_of(record);
    record.fields.erase("digest");
    if (digest.question != 0) record.fields["digest"] = {digest.question, digest.choices};
    keep_own_fields(record, is_scored);
    if (is_scored) shorten_scores(record);
    if (record.has("samples")) drop_responses(record.fields["samples"]);
  });
}

}  // namespace kgprobe
