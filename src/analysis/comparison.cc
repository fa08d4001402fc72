#include "analysis/comparison.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

std::string headings_of(const UnitHeads& side, const std::set<const UnitHead*>& left_out = {}) {
  std::vector<std::string> headings;
  for (const UnitHead* unit : side) {
    if (!left_out.contains(unit)) headings.push_back(unit->name.heading());
  }
  return join(headings, "; ");
}

std::string differing_settings(const UnitHead& a, const UnitHead& b) {
  UnitSettings either = a.settings;
  either.update(b.settings);
  std::vector<std::string> keys;
  for (const auto& entry : either.items()) {
    if (a.setting(entry.key()) != b.setting(entry.key())) keys.push_back(entry.key());
  }
  return keys.empty() ? "Their settings are the same."
                      : "Their settings differ in " + join(keys, ", ") + '.';
}

void name_larger_sides(Table& table, double alpha) {
  const auto difference_in = [](const Row& row) -> const Estimate& {
    return row.at(row.size() - 2).numbers.front();
  };
  std::size_t tests = 0;
  for (const TableSection& section : table.sections) {
    tests += std::ranges::count_if(
        section.rows, [&](const Row& row) { return !difference_in(row).is_constant(); });
  }
  for (TableSection& section : table.sections) {
    for (Row& row : section.rows) {
      const Estimate& difference = difference_in(row);
      if (difference.is_constant()) continue;
      const Interval interval = difference.interval(alpha / static_cast<double>(tests));
      row.back().label = "unclear";
      if (interval.low > 0) row.back().label = "B";
      if (interval.high < 0) row.back().label = "A";
    }
    section.notes.push_back(fmt::format(
        "The larger side is named only if that holds after Bonferroni's correction for {}.",
        counted(tests, "difference")));
  }
}

}  // namespace

// A trait has to match only if it tells one side's units apart.
std::vector<std::array<std::size_t, 2>> pair_units(const UnitHeads& a, const UnitHeads& b) {
  using Trait = std::string (*)(const UnitHead*);
  std::vector<Trait> traits = {[](const UnitHead* unit) { return unit->setting("name"); },
                               [](const UnitHead* unit) { return unit->name.dataset; },
                               [](const UnitHead* unit) { return unit->name.variant; }};
  std::erase_if(traits, [&](Trait trait) {
    const auto is_uniform = [&](const UnitHeads& side) {
      return std::ranges::count(side, trait(side.front()), trait) == std::ssize(side);
    };
    return is_uniform(a) && is_uniform(b);
  });
  std::vector<std::array<std::size_t, 2>> pairs;
  std::set<const UnitHead*> paired;
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j) {
      if (std::ranges::any_of(traits, [&](Trait trait) { return trait(a[i]) != trait(b[j]); }))
        continue;
      paired.insert({a[i], b[j]});
      pairs.push_back({i, j});
    }
  }
  if (pairs.empty() || paired.size() < 2 * pairs.size()) {
    throw InputError(
        fmt::format("cannot pair A ({}) with B ({}); name one model's folder or file for each",
                    headings_of(a), headings_of(b)));
  }
  std::vector<std::string> unpaired = {headings_of(a, paired), headings_of(b, paired)};
  std::erase(unpaired, "");
  if (!unpaired.empty())
    log_warning("with nothing to compare with, these are left out: " + join(unpaired, "; "));
  return pairs;
}

Table empty_comparison(std::string name, std::string title) {
  return {.name = std::move(name),
          .title = std::move(title),
          .columns = {{"row", "Row"},
                      {"measure", "Measure"},
                      {"n", "N", Kind::kCount},
                      {"a", "A", Kind::kPercent},
                      {"b", "B", Kind::kPercent},
                      {"difference", "B less A", Kind::kPercent},
                      {"larger", "Larger"}}};
}

TableSection paired_section(const UnitHead& a, const UnitHead& b, std::size_t common) {
  if (common == 0) {
    throw InputError(
        fmt::format("{} and {} have no question id in common; compare runs on the same questions",
                    a.name.heading(), b.name.heading()));
  }
  const auto either = [&](std::string UnitName::* part) {
    const std::string& first = a.name.*part;
    const std::string& second = b.name.*part;
    return first == second ? first
                           : fmt::format("{} vs {}", first.empty() ? "original" : first,
                                         second.empty() ? "original" : second);
  };
  UnitName both = {either(&UnitName::model), either(&UnitName::dataset), either(&UnitName::variant),
                   either(&UnitName::shortfall), a.name.labels};
  if (a.name.model_label() != b.name.model_label())
    both.labels.chosen[both.model] = a.name.model_label() + " vs " + b.name.model_label();
  return {.unit = both,
          .notes = {fmt::format("A is {}, with {}. B is {}, with {}. They have {} in common.",
                                a.name.heading(), counted(a.size, "question"), b.name.heading(),
                                b.size, common),
                    differing_settings(a, b)}};
}

void reject_other_question(const std::string& id, const UnitHead& a, const UnitHead& b) {
  throw InputError(
      fmt::format("question {} has another text, other choices or another answer in B ({}) than in "
                  "A ({}); compare runs on the same questions",
                  id, b.name.heading(), a.name.heading()));
}

void add_difference(TableSection& section, std::string_view row, std::string_view measure,
                    const Paired& both) {
  if (both.a.items == 0) return;
  section.rows.push_back({label(row), label(measure), count(both.a.items), cell(both.a),
                          cell(both.b), cell(both.difference), label("")});
}

void add_differences(TableSection& section, const Table& both) {
  const std::vector<NamedNumber> of_a = named_numbers(both, both.sections.front());
  const std::vector<NamedNumber> of_b = named_numbers(both, both.sections.back());
  for (std::size_t i = 0; i < of_a.size(); ++i) {
    const NamedNumber& number = of_a[i];
    const Estimate& other = of_b.at(i).estimate;
    if (std::isnan(number.estimate.value) && std::isnan(other.value)) continue;
    const Estimate difference = other - number.estimate;
    section.rows.push_back({label(both.name), label(number.row), label(number.measure),
                            number.cell_of(number.estimate), number.cell_of(other),
                            number.cell_of(difference), label("")});
  }
}

void name_larger_sides(std::span<Table> tables) {
  for (Table& table : tables) name_larger_sides(table, kAlpha / static_cast<double>(tables.size()));
}

std::vector<NamedNumber> named_numbers(const Table& table, const TableSection& section) {
  std::vector<NamedNumber> numbers;
  for (const Row& row : section.rows) {
    std::vector<std::string> labels;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (table.columns[i].kind == Column::Kind::kLabel) labels.push_back(row[i].label);
      const std::vector<std::string> keys = table.columns[i].number_keys();
      for (std::size_t part = 0; part < keys.size(); ++part) {
        numbers.push_back({join(labels, " "), keys[part], row[i].numbers[part],
                           table.columns[i].kind == Column::Kind::kCount});
      }
    }
  }
  return numbers;
}

}  // namespace kgprobe
