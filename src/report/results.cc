#include "kgprobe/report/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

using Settings = nlohmann::json;

bool is_template(const std::string& key) { return key.ends_with("_template"); }

Settings settings_of(const Record& record, const std::optional<BandEdges>& edges) {
  const Json& model = record.require("model");
  const Json& name = model.is_object() ? member(model, "name") : model;
  if (!name.is_string()) record.reject_field("model.name", "a string");
  Settings settings = {{"name", name.get<std::string>()}};
  for (const std::string field : {"model", "intervention", "extraction", "grounding"}) {
    if (!member(record.fields, field).is_object()) continue;
    for (const auto& [key, given] : record.fields.at(field).get_ref<const Json::object_t&>()) {
      const Settings value = given;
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

Settings without_templates(const Settings& settings) {
  Settings kept;
  for (const auto& [key, value] : settings.items()) {
    if (!is_template(key)) kept[key] = value;
  }
  return kept;
}

std::string briefly(const Settings& value) {
  constexpr std::size_t kLongest = 15;
  constexpr std::size_t kHashDigits = 6;
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  return text.size() <= kLongest ? text : Hasher().add(text).finish().hex().substr(0, kHashDigits);
}

BandEdges edges_in(const Settings& settings) {
  const Settings edges = settings.value("band_edges", Settings());
  if (!edges.is_array() || edges.size() != 2 || !std::ranges::all_of(edges, &Settings::is_number)) {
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

}  // namespace

std::size_t Results::group_of(const Record& record) {
  Group wanted{.settings = settings_of(record, options_.reanalysis.band_edges),
               .dataset = record.text("dataset"),
               .variant = record.has("variant") ? record.text("variant") : ""};
  const auto known = std::ranges::find_if(groups_, [&](const Group& group) {
    return group.dataset == wanted.dataset && group.variant == wanted.variant &&
           group.settings == wanted.settings;
  });
  if (known != groups_.end()) return known - groups_.begin();

  Setup setup{.settings = without_templates(wanted.settings)};
  wanted.setup = std::ranges::find(setups_, setup.settings, &Setup::settings) - setups_.begin();
  if (wanted.setup == setups_.size()) setups_.push_back(std::move(setup));
  groups_.push_back(std::move(wanted));
  return groups_.size() - 1;
}

Results::Added Results::add(const Record& record) {
  QuestionDetail detail = reader_.read(record);
  const std::size_t index = group_of(record);
  Group& group = groups_[index];
  if (const auto [first, is_new] = group.origins.emplace(record.id(), record.origin); !is_new) {
    record.reject(fmt::format(
        "question {} for {} is also at {}, and would count twice; give each result once, or give "
        "one of them its own `variant`",
        record.id(), group.settings.at("name").get<std::string>(), first->second));
  }
  group.questions.push_back(detail.result);
  setups_[group.setup].precision_error.add_checks(record);
  ++setups_[group.setup].arrivals[record.count("of")][record.count("index")];
  return {.unit = index, .detail = std::move(detail)};
}

// Several whole runs may have the same `of`; then every index comes equally often.
std::string Results::shortfall_of(const Setup& setup) {
  std::size_t arrived = 0;
  std::size_t expected = 0;
  for (const auto& [of, times] : setup.arrivals) {
    for (const std::size_t count : times | std::views::values) arrived += count;
    expected += of * std::ranges::max(times | std::views::values);
  }
  return arrived == expected ? "" : fmt::format("{} of {} questions", arrived, expected);
}

std::string Results::label_of(const Group& group) const {
  const std::string name = group.settings.at("name");
  std::vector<std::string> differences;
  for (const auto& entry : group.settings.items()) {
    if (std::ranges::any_of(groups_, [&](const Group& other) {
          // A variant's own name accounts for its wording.
          return other.settings.at("name") == name &&
                 (other.variant == group.variant || !is_template(entry.key())) &&
                 other.settings.value(entry.key(), Settings()) != entry.value();
        })) {
      differences.push_back(entry.key() + " " + briefly(entry.value()));
    }
  }
  return differences.empty() ? name : fmt::format("{} ({})", name, join(differences, ", "));
}

std::optional<std::size_t> Results::original_of(const Group& group) const {
  std::vector<std::size_t> candidates;
  for (std::size_t i = 0; i < groups_.size() && !group.variant.empty(); ++i) {
    const Group& other = groups_[i];
    if (other.setup != group.setup || other.dataset != group.dataset || !other.variant.empty())
      continue;
    if (other.settings == group.settings) return i;
    candidates.push_back(i);
  }
  return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
}

std::vector<Unit> Results::take_units() {
  if (groups_.empty()) throw InputError("there are no records to report on; check the input");
  std::vector<Unit> units;
  for (Group& group : groups_) {
    const Setup& setup = setups_[group.setup];
    Unit unit{.name = {label_of(group), group.dataset, group.variant, shortfall_of(setup)},
              .band_edges = edges_in(group.settings),
              .aggregation = options_.reanalysis.aggregation,
              .original = original_of(group),
              .questions = std::move(group.questions)};
    if (!unit.name.shortfall.empty() && !options_.partial) {
      const auto is_of_this_model = [&](const Setup& other) {
        return other.settings.at("name") == setup.settings.at("name");
      };
      throw InputError(fmt::format(
          "the records for {} are incomplete: {}; {}, or give --partial to report on these",
          unit.name.model, unit.name.shortfall,
          std::ranges::count_if(setups_, is_of_this_model) > 1
              ? "the rest may have been made with other settings, so make them all alike"
              : "an earlier stage may have died, so run it again"));
    }
    for (const auto& [key, value] : group.settings.items()) {
      unit.settings[key] = value.dump(-1, ' ', false, Settings::error_handler_t::replace);
    }
    unit.precision = summarise(setup.precision_error, unit.setting("dtype"));
    unit.prepare(options_.resamples);
    units.push_back(std::move(unit));
  }
  return units;
}

}  // namespace kgprobe
