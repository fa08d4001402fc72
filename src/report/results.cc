#include "kgprobe/report/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

std::string model_name(const Record& record) {
  const Json& model = record.require("model");
  const Json& name = model.is_object() ? member(model, "name") : model;
  if (!name.is_string()) record.reject_field("model.name", "a string");
  return name;
}

nlohmann::json settings_of(const Record& record) {
  nlohmann::json settings = nlohmann::json::object();
  for (const char* field : {"model", "intervention"}) {
    if (member(record.fields, field).is_object()) settings.update(record.fields.at(field));
  }
  if (record.has("band_edges")) settings["band_edges"] = record.fields.at("band_edges");
  return settings;
}

std::string briefly(const nlohmann::json& value) {
  constexpr std::size_t kLongest = 16;
  constexpr std::size_t kHashDigits = 6;
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  return text.size() <= kLongest ? text : Hasher().add(text).finish().hex().substr(0, kHashDigits);
}

}  // namespace

std::size_t Results::setup_of(const Record& record) {
  Setup wanted{.name = model_name(record), .settings = settings_of(record)};
  const auto known = std::ranges::find_if(setups_, [&](const Setup& setup) {
    return setup.name == wanted.name && setup.settings == wanted.settings;
  });
  if (known != setups_.end()) return known - setups_.begin();
  setups_.push_back(std::move(wanted));
  return setups_.size() - 1;
}

void Results::add(const Record& record) {
  QuestionResult result = read_result(record, notices_);
  const Group wanted{.setup = setup_of(record),
                     .dataset = record.text("dataset"),
                     .variant = record.has("variant") ? record.text("variant") : ""};
  const auto known = std::ranges::find_if(groups_, [&](const Group& group) {
    return group.setup == wanted.setup && group.dataset == wanted.dataset &&
           group.variant == wanted.variant;
  });
  Group& group = known == groups_.end() ? groups_.emplace_back(wanted) : *known;
  if (const auto [first, is_new] = group.origins.emplace(record.id(), record.origin); !is_new) {
    record.reject(fmt::format(
        "question {} for {} is also at {}, and would count twice; give each result once, or give "
        "one of them its own `variant`",
        record.id(), setups_[group.setup].name, first->second));
  }
  group.questions.push_back(std::move(result));
  setups_[group.setup].precision_error.add_checks(record);
  ++setups_[group.setup].arrivals[record.count("of")][record.count("index")];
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

std::string Results::label_of(const Setup& setup) const {
  std::vector<std::string> differences;
  for (const auto& entry : setup.settings.items()) {
    if (std::ranges::any_of(setups_, [&](const Setup& other) {
          return other.name == setup.name &&
                 other.settings.value(entry.key(), nlohmann::json()) != entry.value();
        })) {
      differences.push_back(entry.key() + " " + briefly(entry.value()));
    }
  }
  return differences.empty() ? setup.name
                             : fmt::format("{} ({})", setup.name, join(differences, ", "));
}

std::vector<Unit> Results::units(bool allow_partial) const {
  if (groups_.empty()) throw InputError("there are no records to report on; check the input");
  std::vector<Unit> units;
  for (const Group& group : groups_) {
    const Setup& setup = setups_[group.setup];
    const nlohmann::json dtype = setup.settings.value("dtype", nlohmann::json());
    const Unit& unit = units.emplace_back(
        label_of(setup), group.dataset, group.variant, shortfall_of(setup), group.questions,
        dtype.is_string() ? dtype.get<std::string>() : "", setup.precision_error);
    if (!unit.shortfall.empty() && !allow_partial) {
      throw InputError(fmt::format(
          "the records for {} are incomplete: {}; an earlier stage may have died, so run it again, "
          "or give --partial to report on these",
          unit.model, unit.shortfall));
    }
  }
  return units;
}

}  // namespace kgprobe
