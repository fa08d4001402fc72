#include "studies/acceptance/report/results.h"

#include "studies/acceptance/fields.h"

namespace kgprobe {
namespace {

UnitSettings settings_of(const Record& record, const std::optional<BandEdges>& edges) {
  const Json& model = record.require("model");
  const Json& name = model.is_object() ? member(model, "name") : model;
  if (!name.is_string()) record.reject_field("model.name", "a string");
  UnitSettings settings =
      merged_settings(record, {"model", "intervention", "extraction", "grounding"});
  settings["name"] = name.get<std::string>();
  if (edges || record.has(kBandEdges))
    settings["band_edges"] = edges ? edges->to_json() : record[kBandEdges];
  return settings;
}

// Empty if it is in the measures.
std::string reason_to_leave_out(const Record& record, const AcceptanceSettings& options) {
  const BaseScores base = record.get(kBase);
  if (!base.unmeasured.empty()) return base.unmeasured;
  return options.skip_pathless && base.same_tokens
             ? "different choices become the same tokens; use a model that can spell them"
             : "";
}

}  // namespace

Results::Added Results::add(const Record& record) {
  const std::string reason = reason_to_leave_out(record, own_);
  const bool is_measured = reason.empty();
  QuestionDetail detail = is_measured ? reader_.read(record) : QuestionDetail();
  Unit start;
  start.settings = settings_of(record, own_.reanalysis.band_edges);
  start.model = start.setting("name");
  start.band_edges = own_.reanalysis.band_edges.value_or(record.get_if_ours(kBandEdges));
  start.aggregation = own_.reanalysis.aggregation;
  start.skips_pathless = own_.skip_pathless;
  const UnitSettings setup = without_templates(start.settings);
  const std::size_t place =
      enter(record, std::move(start), setup, {&kBaseCheck, &kStatementsCheck});
  if (is_measured) {
    unit(place).questions.push_back(detail.result);
  } else {
    ++unit(place).unmeasured[reason];
  }
  return {.unit = place, .detail = std::move(detail), .is_measured = is_measured};
}

}  // namespace kgprobe
