#include <fmt/format.h>

#include <algorithm>

#include "analysis/comparison.h"
#include "base/resources.h"
#include "base/strings.h"
#include "kgprobe/base/json.h"
#include "studies/acceptance/report/sections.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

// A model's name may be a folder's, or have a revision after it.
const Json& figures_for(const Json& published, const Unit& unit) {
  const std::string name = ascii_lower(unit.setting("name"));
  for (const auto& [model, figures] : published.at("models").get_ref<const Json::object_t&>()) {
    const std::string_view own = std::string_view(name).substr(0, name.find('@'));
    if (own.ends_with(ascii_lower(model.substr(model.find('/') + 1)))) return figures;
  }
  return member(published, "");
}

void add_rows(TableSection& section, const Table& ours, std::size_t unit,
              const std::vector<std::string>& measures, const Json& rows) {
  double differences = 0;
  std::size_t compared = 0;
  for (const NamedNumber& number : named_numbers(ours, ours.sections[unit])) {
    const auto place = std::ranges::find(measures, number.measure);
    if (place == measures.end() || !rows.contains(number.row)) continue;
    const double printed = rows.at(number.row).at(place - measures.begin());
    const Estimate paper{number.is_count ? printed : printed / 100};
    const Estimate difference = number.estimate - paper;
    section.rows.push_back({label(ours.name), label(number.row), label(number.measure),
                            number.cell_of(paper), number.cell_of(number.estimate),
                            number.cell_of(difference)});
    if (number.is_count || std::isnan(difference.value)) continue;
    differences += std::abs(difference.value);
    ++compared;
  }
  if (compared == 0) return;
  section.notes.push_back(
      fmt::format("{}: its {} percentages differ from the paper's by {:.2f} points on average.",
                  ours.name, compared, 100 * differences / static_cast<double>(compared)));
}

}  // namespace

Table published_table(Units units, std::span<const Table> ours) {
  const Json published = Json::parse(resource("published/acceptance.json"));
  Table table{.name = "published",
              .title = "The paper's figures beside these (%)",
              .columns = {{"table", "Table"},
                          {"row", "Row"},
                          {"measure", "Measure"},
                          {"published", "Paper", Kind::kExactPercent},
                          {"ours", "Ours", Kind::kPercent},
                          {"difference", "Ours less the paper's", Kind::kExactPercent}}};
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (units[i].original) continue;
    const Json& figures = figures_for(published, units[i]);
    if (figures.is_null()) {
      add_section(table, units[i], {})
          .notes.emplace_back("The paper has no figures for this model.");
      continue;
    }
    TableSection& section =
        add_section(table, units[i], units[i].conditions_where(&Condition::is_from_paper));
    for (const Table& own : ours) {
      if (figures.contains(own.name))
        add_rows(section, own, i, published.at("measures").at(own.name), figures.at(own.name));
    }
    section.notes.push_back(published.at("caveat"));
    if (figures.contains("caveat")) section.notes.push_back(figures.at("caveat"));
  }
  return table;
}

}  // namespace kgprobe
