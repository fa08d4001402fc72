#include "analysis/export.h"

#include "studies/kscope/report/sampled_unit.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

// clang-format off
constexpr auto kSampledFields = std::to_array<KeptField>({
    {"model"}, {"paraphrasing", "rejected missing"}, {"distraction", "rejected missing"},
    {"augmentation", "rewrites"}, {"sampling"}, {"samples"}, {"samples_check", "mean_error skipped"},
    {"status"}, {"features"}, {"feature_models", "embedder"}});
// clang-format on
constexpr auto kKeptOfSamples = std::to_array<std::string_view>(
    {"counts", "invalid", "truncated", "failed", "readings", "wordings", "clusters", "unmeasured"});
constexpr auto kKeptOfClusters = std::to_array<std::string_view>({"correct"});

void export_statuses(Record& record, Json& kept) {
  Json& fields = record.fields;
  if (kept.contains("model")) fields["model"] = kept.at("model");
  // What a report would refuse is better found before the texts are gone.
  SampledResults(ReportOptions()).add(record);
  if (!member(fields, "feature_models").contains("embedder")) fields.erase("features");
  if (record.has("sampling") &&
      member(member(fields, "model"), "name") != member(fields.at("sampling"), "name"))
    fields.erase("model");
  move_fields(record, kSampledFields, kept);
  if (member(kept, "samples").is_null()) return;
  keep_in_each(kept["samples"], kKeptOfSamples);
  for (Json& entry : kept["samples"]) {
    if (entry.contains("clusters")) keep_in_each(entry["clusters"], kKeptOfClusters);
  }
}

}  // namespace

Exporter status_exporter() { return export_statuses; }

}  // namespace kgprobe
