#include "studies/acceptance/report/analysis.h"

#include <future>

#include "base/resources.h"
#include "studies/acceptance/report/compare.h"
#include "studies/acceptance/report/explorer.h"
#include "studies/acceptance/report/figures.h"
#include "studies/acceptance/report/findings.h"
#include "studies/acceptance/report/framings.h"
#include "studies/acceptance/report/tables.h"
#include "studies/acceptance/report/tidy.h"
#include "studies/acceptance/settings.h"

namespace kgprobe {
namespace {

class ScoreAnalysis final : public Analysis {
 public:
  explicit ScoreAnalysis(const Settings& settings)
      : shows_published_(settings.report.against.has_value()),
        results_(result_options(settings)),
        explorer_(settings.report.explorer_limit) {}

  Units units() const { return units_; }

  void add(const Record& record) override {
    const Results::Added added = results_.add(record);
    if (added.is_measured) explorer_.add(added.unit, added.detail);
  }

  void close() override { units_ = results_.take_units(); }

  void report(PageContent& content, ReportFolder* files,
              std::span<const std::unique_ptr<Analysis>> /*all*/) const override {
    // Without a folder, they are never asked for.
    auto to_draw = std::async(files == nullptr ? std::launch::deferred : std::launch::async,
                              study_figures, units());
    const TestedClaims claims = test_claims(units());
    const std::vector<Stability> stability = measure_stability(units_, claims.alpha);
    std::vector<Table> results = result_tables(claims, stability);
    // Each core has work until the end: the tidy file is as slow as all that is left.
    std::future<void> tidied;
    if (files != nullptr)
      tidied = std::async(std::launch::async, write_tidy_csv, units(),
                          std::ref(files->add_file("tidy.csv")));
    Table errors = error_table(units_);
    errors.is_standing = true;
    content.add(find_in(units_, claims, stability), std::move(results),
                {left_out_table(units_), std::move(errors), settings_table(units_)});
    content.main_tables.insert({"table1", "table2", "table3", "table4", "table3-joined",
                                "decomposition", "framings", "stability", "retrieval",
                                "retrieval-cutoff", "errors", "published"});
    if (files == nullptr) return;
    files->add_figures(to_draw.get(), content.figures);
    content.terms += resource("page/acceptance-terms.html");
    content.add_explorer("explorer", explorer_.to_html(units_));
    tidied.get();
  }

  std::set<std::string> names() const override {
    std::set<std::string> all;
    for (const Unit& unit : units_) {
      all.merge(summary_of(unit).names());
      for (const Condition& condition : unit.conditions)
        all.insert({condition.name(), condition.retriever});
    }
    all.erase("");
    return all;
  }

  std::vector<Table> compare(const std::string& a, const Analysis& other,
                             const std::string& b) const override {
    const std::vector<const Unit*> first = units_named(units(), a);
    const std::vector<const Unit*> second =
        units_named(dynamic_cast<const ScoreAnalysis&>(other).units(), b);
    return first.empty() || second.empty() ? compare_conditions(units_, a, b)
                                           : kgprobe::compare(first, second);
  }

 private:
  std::vector<Table> result_tables(const TestedClaims& claims,
                                   std::span<const Stability> stability) const {
    const std::vector<std::function<Table(Units)>> makers = {
        joined_table,
        [&](Units all) { return claims_table(all, claims); },
        decomposition_table,
        noise_decomposition_table,
        controls_table,
        framings_table,
        [&](Units all) { return stability_table(all, stability); },
        [&](Units all) { return claim_stability_table(all, stability); },
        retrieval_table,
        retrieval_cutoff_table,
        calibration_table,
        features_table,
        rivals_table,
        contradictions_table};
    std::vector<std::future<Table>> further;
    further.reserve(makers.size());
    for (const auto& make : makers)
      further.push_back(std::async(std::launch::async, make, units()));
    std::vector<Table> tables = paper_tables(units_);
    for (Table& table : tables) table.is_standing = true;
    Table published = published_table(shows_published_ ? units() : Units(), tables);
    for (std::future<Table>& table : further) tables.push_back(table.get());
    tables.push_back(std::move(published));
    return tables;
  }

  bool shows_published_;
  Results results_;
  Explorer explorer_;
  std::vector<Unit> units_;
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
