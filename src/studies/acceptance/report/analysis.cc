#include <future>

#include "engine/unit_analysis.h"
#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/explorer.h"
#include "studies/acceptance/report/results.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

class ScoreAnalysis final : public UnitAnalysis<Results> {
 public:
  explicit ScoreAnalysis(const Settings& settings)
      : UnitAnalysis(settings, "", settings.of<AcceptanceSettings>()) {}

  void add(const Record& record) override {
    const Results::Added added = results().add(record);
    if (added.is_measured) listing_.add(added.unit, added.detail);
  }

  void report(PageContent& content, ReportFolder* files,
              std::span<const std::unique_ptr<Analysis>> /*all*/) const override {
    // Without a folder, they are never asked for.
    auto to_draw = std::async(files == nullptr ? std::launch::deferred : std::launch::async,
                              study_figures, units());
    const TestedClaims claims = test_claims(units());
    const std::vector<Stability> stability = measure_stability(units(), claims.alpha);
    std::vector<Table> tables = result_tables(claims, stability);
    // Each core has work until the end: the tidy file is as slow as all that is left.
    std::future<void> tidied;
    if (files != nullptr)
      tidied = std::async(std::launch::async, write_tidy_csv, units(),
                          std::ref(files->add_file("tidy.csv")));
    Table errors = over_units(units(), error_table);
    errors.is_standing = true;
    content.add(find_in(units(), claims, stability), std::move(tables),
                {over_units(units(), left_out_table), std::move(errors),
                 over_units(units(), settings_table)});

    content.main_tables.insert({"table1", "table2", "table3", "table4", "table3-joined",
                                "decomposition", "framings", "stability", "retrieval",
                                "retrieval-cutoff", "errors", "published"});
    if (files == nullptr) return;
    files->add_figures(to_draw.get(), content.figures);

    content.add_explorer("explorer", listing_.to_html(units()));
    tidied.get();
  }

 private:
  std::vector<Table> result_tables(const TestedClaims& claims,
                                   std::span<const Stability> stability) const {
    std::vector<std::future<Table>> further;
    const auto start = [&](auto make) {
      further.push_back(std::async(std::launch::async, make, units()));
    };
    const auto start_each = [&](std::initializer_list<Table (*)(const Unit&)> makers) {
      for (const auto make : makers) start([make](Units all) { return over_units(all, make); });
    };
    start(joined_table);
    start([&](Units all) { return claims_table(all, claims); });
    start_each({decomposition_table, noise_decomposition_table, controls_table, framings_table});
    start([&](Units all) { return stability_table(all, stability); });
    start([&](Units all) { return claim_stability_table(all, stability); });
    start_each({retrieval_table, retrieval_cutoff_table, calibration_table, features_table,
                rivals_table, contradictions_table});
    std::vector<Table> tables = paper_tables(units());
    for (Table& table : tables) table.is_standing = true;
    Table published = published_table(shows_published() ? units() : Units(), tables);
    for (std::future<Table>& table : further) tables.push_back(table.get());
    tables.push_back(std::move(published));
    return tables;
  }

  ScoreExplorer listing_{explorer()};
};

}  // namespace

std::unique_ptr<Analysis> analyse_scores(const Settings& settings) {
  return std::make_unique<ScoreAnalysis>(settings);
}

Units scored_units_in(std::span<const std::unique_ptr<Analysis>> analyses) {
  for (const std::unique_ptr<Analysis>& one : analyses) {
    if (const auto* scored = dynamic_cast<const ScoreAnalysis*>(one.get())) return scored->units();
  }
  return {};
}

}  // namespace kgprobe
