#include "studies/acceptance/report/results.h"

#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/base/error.h"
#include "studies/acceptance/intervene.h"
#include "studies/acceptance/score.h"

namespace kgprobe {
namespace {

using UnitSettings = nlohmann::json;

UnitSettings settings_of(const Record& record, const std::optional<BandEdges>& edges) {
  const Json& model = record.require("model");
  const Json& name = model.is_object() ? member(model, "name") : model;
  if (!name.is_string()) record.reject_field("model.name", "a string");
  UnitSettings settings = {{"name", name.get<std::string>()}};
  for (const std::string field : {"model", "intervention", "extraction", "grounding"}) {
    if (!member(record.fields, field).is_object()) continue;
    for (const auto& [key, given] : record.fields.at(field).get_ref<const Json::object_t&>()) {
      const UnitSettings value = given;
      // Two stages may have had different graphs, styles or seeds.
      const bool clashes = settings.contains(key) && settings[key] != value;
      settings[clashes ? fmt::format("{}.{}", field, key) : key] = value;
    }
  }
  if (edges) {
    settings["band_edges"] = {edges->low, edges->high};
  } else if (record.has("band_edges")) {
    settings["band_edges"] = record.fields.at("band_edges");
  }
  return settings;
}

UnitSettings without_templates(const UnitSettings& settings) {
  UnitSettings kept;
  for (const auto& [key, value] : settings.items()) {
    if (!is_template_setting(key)) kept[key] = value;
  }
  return kept;
}

BandEdges edges_in(const UnitSettings& settings) {
  const UnitSettings edges = settings.value("band_edges", UnitSettings());
  if (!edges.is_array() || edges.size() != 2 ||
      !std::ranges::all_of(edges, &UnitSettings::is_number)) {
    return {};
  }
  return {.low = edges[0], .high = edges[1]};
}

std::optional<PrecisionSummary> summarise(const PrecisionError& error, const std::string& dtype) {
  if (!is_lower_precision(dtype)) return std::nullopt;
  if (error.prompts == 0) return PrecisionSummary{dtype, error.describe(dtype)};
  return PrecisionSummary{
      dtype,         error.describe(dtype),
      error.prompts, error.mean(),
      error.largest, static_cast<double>(error.top_changed) / static_cast<double>(error.prompts)};
}

// Empty if it is in the measures.
std::string reason_to_leave_out(const Record& record, const ResultOptions& options) {
  if (is_base_unmeasured(record)) return record.require("base").at("unmeasured");
  return options.skip_pathless && record.require("base").contains("same_tokens")
             ? "different choices become the same tokens; use a model that can spell them"
             : "";
}

}  // namespace

Results::Added Results::add(const Record& record) {
  const std::string reason = reason_to_leave_out(record, options_);
  const bool is_measured = reason.empty();
  QuestionDetail detail = is_measured ? reader_.read(record) : QuestionDetail();
  const UnitSettings settings = settings_of(record, options_.reanalysis.band_edges);
  const std::size_t unit = register_.add(record, settings, without_templates(settings));
  questions_.resize(register_.size());
  if (is_measured) {
    questions_[unit].push_back(detail.result);
  } else {
    ++unmeasured_[unit][reason];
  }
  for (const char* field : {kBaseCheckField, kStatementsCheckField})
    errors_[register_.setup(unit)].add_check(record, field);
  return {.unit = unit, .detail = std::move(detail), .is_measured = is_measured};
}

std::vector<Unit> Results::take_units() {
  if (questions_.empty()) throw InputError("there are no records to report on; check the input");
  std::vector<Unit> units;
  for (std::size_t i = 0; i < register_.size(); ++i) {
    Unit unit{.name = register_.name(i, options_.partial),
              .band_edges = edges_in(register_.settings(i)),
              .aggregation = options_.reanalysis.aggregation,
              .skips_pathless = options_.skip_pathless,
              .original = register_.original(i),
              .questions = std::move(questions_[i]),
              .unmeasured = unmeasured_[i]};
    if (unit.questions.empty()) {
      throw InputError(fmt::format("no question can be measured for {}, since {}",
                                   unit.name.heading(), unit.unmeasured.begin()->first));
    }
    for (const auto& entry : register_.settings(i).items())
      unit.settings[entry.key()] = dumped(entry.value());
    unit.precision = summarise(errors_[register_.setup(i)], unit.setting("dtype"));
    unit.prepare(options_.resamples);
    units.push_back(std::move(unit));
  }
  return units;
}

}  // namespace kgprobe
