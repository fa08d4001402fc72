#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "studies/kscope/report/sampled_unit.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

using plot::Figure;
using Marks = Figure::Marks;

// One row of a table, by its columns' keys.
struct RowView {
  const Table* table;
  const TableSection* section;
  const Row* row;

  const Cell& operator[](std::string_view key) const {
    return row->at(std::ranges::find(table->columns, key, &Column::key) - table->columns.begin());
  }
  const std::string& text(std::string_view key) const { return (*this)[key].label; }
  std::string context() const { return section->unit.labels.context(text("context")); }
  const Estimate& number(std::string_view key) const { return (*this)[key].numbers.front(); }
};

std::vector<RowView> rows_of(std::span<const Table> tables, std::string_view name) {
  const Table& table = *std::ranges::find(tables, name, &Table::name);
  std::vector<RowView> rows;
  for (const TableSection& section : table.sections) {
    for (const Row& row : section.rows) rows.push_back({&table, &section, &row});
  }
  return rows;
}

void put(Figure& figure, const RowView& row, const std::string& subtitle, const std::string& key,
         const std::string& category, const Estimate& estimate, double scale = 100) {
  put(figure, {.title = row.section->unit.heading(), .subtitle = subtitle}, key, category, estimate,
      scale);
  place_of(figure.notes, "Statuses follow the rule " + row.section->rule + '.');
}

std::string spoken(std::string_view name) { return replace_all(name, "_", " "); }

bool is_rewrite(const RowView& row) { return contains(row.text("context"), "+"); }

Figure shares_figure(std::span<const Table> tables) {
  Figure figure{"status-shares", "The share of each knowledge status, without and with context.",
                Marks::kBars, "Status", "Questions (%)"};
  for (const RowView& row : rows_of(tables, "status-shares")) {
    if (is_rewrite(row)) continue;
    for (const std::string_view status : kStatusNames)
      put(figure, row, "", row.context(), spoken(status), row.number(status));
  }
  return figure;
}

Figure transitions_figure(std::span<const Table> tables) {
  Figure figure{"status-transitions",
                "Where context moves each status: the percentage of each row.", Marks::kHeat,
                "Status with context", "Questions with the row's status without context (%)"};
  for (const RowView& row : rows_of(tables, "status-transitions")) {
    if (is_rewrite(row)) continue;
    for (const std::string_view status : kStatusNames) {
      put(figure, row, "with " + row.context(), spoken(row.text("from")), spoken(status),
          row.number(status));
    }
  }
  return figure;
}

Figure stability_figure(std::span<const Table> tables, const std::string& varied) {
  Figure figure{"stability-" + varied,
                "Statuses that differ from the whole run's, had it had fewer " + varied + ".",
                Marks::kLines, capitalise(varied), "Statuses that differ (%)"};
  for (const RowView& row : rows_of(tables, "status-stability")) {
    if (row.text("varied") == varied)
      put(figure, row, "", row.context(), fmt::format("{}", row.number("size").value),
          row.number("differs"));
  }
  return figure;
}

Figure rewrites_figure(std::span<const Table> tables) {
  Figure figure{"rewrites",
                "The change in success when another context replaces the original.",
                Marks::kBars,
                "Status without context",
                "Change (points)",
                std::nullopt,
                1};
  for (const RowView& row : rows_of(tables, "rewrites")) {
    if (!contains(row.text("against"), "+"))
      put(figure, row, "", row.context(), spoken(row.text("from")), row.number("change"));
  }
  return figure;
}

Figure importances_figure(std::span<const Table> tables) {
  constexpr auto kBrief = std::to_array<std::string_view>(
      {"length", "grade", "unique", "similarity", "R2 recall", "R2 prec.", "R2 F1", "Q perpl.",
       "C perpl.", "Q entropy", "C entropy"});
  Figure figure{"importances",
                "Each feature's importance in the kept regressions. R2 is ROUGE-2, Q the question "
                "and C the context.",
                Marks::kBars,
                "Feature",
                "Mean |SHAP| (log-odds)",
                std::nullopt,
                1};
  const std::vector<RowView> rows = rows_of(tables, "importances");
  for (std::size_t feature = 0; feature < kFeatureNames.size(); ++feature) {
    for (const RowView& row : rows) {
      if (row.text("kept") != "yes" || row.text("feature") != kFeatureNames.at(feature)) continue;
      put(figure, row, "", spoken(row.text("from")), std::string(kBrief.at(feature)),
          row.number("importance"), 1);
    }
  }
  return figure;
}

Figure top_five_figure(std::span<const Table> tables) {
  Figure figure{"top-five",
                "The percentage of kept regressions that have each feature in their top five.",
                Marks::kHeat,
                "Status without context",
                "Regressions (%)",
                plot::Range(),
                1};
  for (const RowView& row : rows_of(tables, "top-five")) {
    put(figure, row, "", spoken(row.text("feature")),
        fmt::format("{} ({})", spoken(row.text("from")), row.number("models").value),
        row.number("share"));
  }
  return figure;
}

Figure correlations_figure(std::span<const Table> tables) {
  Figure figure{"rank-correlations",
                "Spearman's rho, times 100, between two statuses' rankings of the features.",
                Marks::kHeat,
                "Status without context",
                "Spearman's rho × 100",
                plot::Range{-100, 100},
                1};
  for (const RowView& row : rows_of(tables, "rank-correlations"))
    put(figure, row, "", spoken(row.text("first")), spoken(row.text("second")), row.number("rho"));
  return figure;
}

}  // namespace

std::vector<Figure> kscope_figures(std::span<const Table> tables) {
  return {shares_figure(tables),
          transitions_figure(tables),
          stability_figure(tables, "responses"),
          stability_figure(tables, "wordings"),
          importances_figure(tables),
          top_five_figure(tables),
          correlations_figure(tables),
          rewrites_figure(tables)};
}

}  // namespace kgprobe
