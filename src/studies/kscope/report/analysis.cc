#include <future>

#include "engine/unit_analysis.h"
#include "studies/acceptance/report/tables.h"
#include "studies/kscope/report/sampled_unit.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

class StatusAnalysis final : public UnitAnalysis<SampledResults> {
 public:
  explicit StatusAnalysis(const Settings& settings)
      : UnitAnalysis(settings, "sampled-"),
        keep_models_(settings.of<KscopeSettings>().keep_models) {}

  void add(const Record& record) override { explore(explorer(), record, results().add(record)); }

  void report(PageContent& content, ReportFolder* files,
              std::span<const std::unique_ptr<Analysis>> all) const override {
    const SampledUnits units = this->units();
    const Units scored = scored_units_in(all);
    const auto each = [units](Table (*make)(const SampledUnit&)) {
      return over_units(units, make);
    };
    auto pending_stability = std::async(std::launch::async, each, status_stability_table);
    const std::vector<Regression> regressions = fit_regressions(units, keep_models_);
    const Table stability = pending_stability.get();
    const TestedClaims claims = test_claims(units, regressions);
    std::vector<Table> tables = {each(shares_table),
                                 each(transitions_table),
                                 each(success_table),
                                 stability,
                                 status_by_band_table(units, scored),
                                 acceptance_by_status_table(units, scored),
                                 regressions_table(regressions),
                                 importances_table(regressions),
                                 top_five_table(regressions),
                                 rank_correlations_table(regressions),
                                 each(rewrites_table),
                                 each(rewrite_features_table),
                                 each(summary_checks_table),
                                 kscope_claims_table(units, regressions, claims)};
    if (shows_published()) tables.push_back(kscope_published_table(units, regressions, stability));
    content.add(find_in(units, regressions, claims), tables,
                {each(responses_table), each(troubles_table), each(sampling_settings_table)});

    content.main_tables.insert({"status-shares", "success", "status-by-band",
                                "acceptance-by-status", "regressions", "kscope-published",
                                "responses", "kscope-left-out"});
    if (files == nullptr) return;
    files->add_figures(kscope_figures(tables), content.figures);
    files->add_file("statuses.csv").write(statuses_csv(units));
    if (!regressions.empty()) files->add_file("splits.csv").write(splits_csv(regressions));

    content.add_explorer("responses", explorer().to_html(units, {{"statuses", kStatusNames}}));
  }

 private:
  KeepModels keep_models_;
};

}  // namespace

std::unique_ptr<Analysis> analyse_statuses(const Settings& settings) {
  return std::make_unique<StatusAnalysis>(settings);
}

}  // namespace kgprobe
