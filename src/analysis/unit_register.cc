#include "analysis/unit_register.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {
namespace {

bool is_template_setting(const std::string& key) { return key.ends_with("_template"); }

std::string briefly(const UnitSettings& value) {
  constexpr std::size_t kLongest = 15;
  constexpr std::size_t kHashDigits = 6;
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  return text.size() <= kLongest ? text : Hasher().add(text).finish().hex().substr(0, kHashDigits);
}

}  // namespace

Json merged_settings(const Record& record, std::initializer_list<std::string> fields) {
  Json settings = Json::object();
  for (const std::string& field : fields) {
    if (!record[field].is_object()) continue;
    for (const auto& [key, value] : record[field].get_ref<const Json::object_t&>()) {
      // Two stages may have had different graphs, styles, seeds or models.
      const bool clashes =
          settings.contains(key) && UnitSettings(settings[key]) != UnitSettings(value);
      settings[clashes ? fmt::format("{}.{}", field, key) : key] = value;
    }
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

std::size_t UnitRegister::add(const Record& record, const UnitHead& start,
                              const UnitSettings& setup,
                              std::initializer_list<const Field<PrecisionError>*> checks) {
  const UnitSettings& settings = start.settings;
  const std::string dataset = record.text("dataset");
  const std::string variant = record.variant();
  const auto is_its_group = [&](const Group& group) {
    return group.dataset == dataset && group.variant == variant && group.settings == settings;
  };
  const std::size_t unit = std::ranges::find_if(groups_, is_its_group) - groups_.begin();
  if (unit == groups_.size()) {
    const std::size_t place = std::ranges::find(setups_, setup, &Setup::settings) - setups_.begin();
    if (place == setups_.size()) setups_.push_back({.settings = setup});
    groups_.push_back({.setup = place,
                       .settings = settings,
                       .model = start.model,
                       .provenance = record.provenance ? *record.provenance : Provenance(),
                       .dataset = dataset,
                       .variant = variant});
  }
  Group& group = groups_[unit];
  if (const auto [first, is_new] = group.origins.emplace(record.id(), record.origin); !is_new) {
    record.reject(fmt::format(
        "question {} for {} is also at {}, and would count twice; give each result once, or give "
        "one of them its own `variant`",
        record.id(), settings.at("name").get<std::string>(), first->second));
  }
  const std::string inputs = dumped(member(record["shard"], "inputs"));
  ++setups_[group.setup].arrivals[{record.count("of"), inputs}][record.count("index")];
  for (const auto* field : checks) setups_[group.setup].precision.add_check(record, *field);
  return unit;
}

// Several whole runs may have the same `of`; then every index comes equally often.
std::string UnitRegister::shortfall_of(const Setup& setup) {
  std::size_t arrived = 0;
  std::size_t expected = 0;
  for (const auto& [run, times] : setup.arrivals) {
    for (const std::size_t count : times | std::views::values) arrived += count;
    expected += run.first * std::ranges::max(times | std::views::values);
  }
  return arrived == expected ? "" : fmt::format("{} of {} questions", arrived, expected);
}

std::string UnitRegister::differences_of(const Group& group) const {
  const std::string name = group.settings.at("name");
  std::vector<std::string> differences;
  for (const auto& entry : group.settings.items()) {
    if (std::ranges::any_of(groups_, [&](const Group& other) {
          // A variant's own name accounts for its wording.
          return other.settings.at("name") == name &&
                 (other.variant == group.variant || !is_template_setting(entry.key())) &&
                 other.settings.value(entry.key(), UnitSettings()) != entry.value();
        })) {
      differences.push_back(entry.key() + " " + briefly(entry.value()));
    }
  }
  return differences.empty() ? "" : " (" + join(differences, ", ") + ')';
}

std::string UnitRegister::plain_label_of(const Group& group) const {
  const std::string name = group.settings.at("name");
  // A study may add to the name, as in "flan-t5, open".
  const std::string addition = name.substr(group.model.size());
  const Labels own{group.provenance.labels};
  for (const Labels* labels : {&labels_, &own}) {
    if (const std::string whole = name + differences_of(group);
        whole != group.model && labels->chosen.contains(whole))
      return labels->of(whole);
    if (labels->chosen.contains(group.model)) return labels->of(group.model) + addition;
    if (!group.provenance.model_label.empty()) return group.provenance.model_label + addition;
  }
  return short_model_name(group.model) + addition;
}

// Units that would look alike show what tells them apart.
Labels UnitRegister::labels_of(const Group& group) const {
  const auto dataset_label = [this](const Group& one) {
    if (labels_.chosen.contains(one.dataset)) return labels_.of(one.dataset);
    const auto own = one.provenance.labels.find(one.dataset);
    return own == one.provenance.labels.end() ? published_data(one.dataset).label : own->second;
  };
  std::string model = plain_label_of(group);
  std::string dataset = dataset_label(group);
  bool shares_name = false;
  bool shares_label = false;
  bool shares_dataset = false;
  for (const Group& other : groups_) {
    shares_dataset |= other.dataset != group.dataset && dataset_label(other) == dataset;
    if (other.dataset != group.dataset || other.variant != group.variant || &other == &group ||
        plain_label_of(other) != model)
      continue;
    (other.model == group.model ? shares_name : shares_label) = true;
  }
  if (shares_label) model += " (" + group.model + ')';
  if (shares_name) model += differences_of(group);
  if (shares_dataset) dataset += " (" + group.dataset + ')';
  Labels labels = labels_;
  labels.chosen.insert(group.provenance.labels.begin(), group.provenance.labels.end());
  labels.chosen[group.settings.at("name").get<std::string>() + differences_of(group)] = model;
  if (dataset != group.dataset) labels.chosen[group.dataset] = dataset;
  return labels;
}

std::optional<std::size_t> UnitRegister::original_of(const Group& group) const {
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

void UnitRegister::describe(std::size_t place, bool may_be_partial, UnitHead& unit) const {
  const Group& group = groups_[place];
  const Setup& own = setups_[group.setup];
  const UnitName& name =
      unit.name = {group.settings.at("name").get<std::string>() + differences_of(group),
                   group.dataset, group.variant, shortfall_of(own), labels_of(group)};
  unit.graph = group.provenance.graph;
  unit.original = original_of(group);
  unit.precision = own.precision;
  if (name.shortfall.empty() || may_be_partial) return;
  const auto is_of_this_model = [&](const Setup& other) {
    return other.settings.at("name") == own.settings.at("name");
  };
  throw InputError(
      fmt::format("the records for {} are incomplete: {}; {}, or give --partial to report on these",
                  name.model, name.shortfall,
                  std::ranges::count_if(setups_, is_of_this_model) > 1
                      ? "the rest may have been made with other settings, so make them all alike"
                      : "an earlier stage may have died, so run it again"));
}

}  // namespace kgprobe
