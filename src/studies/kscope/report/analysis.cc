#include "studies/kscope/report/analysis.h"

#include <future>

#include "base/resources.h"
#include "engine/unit_analysis.h"
#include "studies/acceptance/report/analysis.h"
#include "studies/kscope/report/sampled_results.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

void add_status_headlines(std::vector<Headlines>& summary, const SampledUnit& unit) {
  const std::string context = unit.main_context().empty() ? kNoContext : unit.main_context();
  Headlines& own = summary.emplace_back(Headlines{"kscope", unit.name, context});
  for (const Status status : kStatuses) {
    const std::string name(name_of(status, kStatusNames));
    own.measures[name] = unit.share(status, context);
    own.damage[name] = unit.damage_to({context});
  }
  if (context == kNoContext) return;
  own.measures["success_gain"] = unit.gain(context, kNoContext);
  own.damage["success_gain"] = unit.damage_to({kNoContext, context});
}

class StatusAnalysis final : public UnitAnalysis<SampledResults> {
 public:
  explicit StatusAnalysis(const Settings& settings)
      : UnitAnalysis(settings.report),
        shows_published_(settings.report.against.has_value()),
        keep_models_(settings.of<KscopeSettings>().keep_models),
        explorer_(settings.report.explorer_limit, "sampled-") {}

  void add(const Record& record) override { explore(explorer_, record, results().add(record)); }

  void report(PageContent& content, ReportFolder* files,
              std::span<const std::unique_ptr<Analysis>> all) const override {
    const SampledUnits units = this->units();
    const Units scored = scored_units_in(all);
    auto pending_stability = std::async(std::launch::async, status_stability_table, units);
    const std::vector<Regression> regressions = fit_regressions(units, keep_models_);
    const Table stability = pending_stability.get();
    const TestedClaims claims = test_claims(units, regressions);
    std::vector<Table> tables = {shares_table(units),
                                 transitions_table(units),
                                 success_table(units),
                                 stability,
                                 status_by_band_table(units, scored),
                                 acceptance_by_status_table(units, scored),
                                 regressions_table(regressions),
                                 importances_table(regressions),
                                 top_five_table(regressions),
                                 rank_correlations_table(regressions),
                                 rewrites_table(units),
                                 rewrite_features_table(units),
                                 summary_checks_table(units),
                                 kscope_claims_table(units, regressions, claims)};
    if (shows_published_) tables.push_back(kscope_published_table(units, regressions, stability));
    content.add(find_in(units, regressions, claims), tables,
                {responses_table(units), troubles_table(units), sampling_settings_table(units)});
    for (const SampledUnit& unit : units) add_status_headlines(content.summary, unit);
    content.main_tables.insert({"status-shares", "success", "status-by-band",
                                "acceptance-by-status", "regressions", "kscope-published",
                                "responses", "kscope-left-out"});
    if (files == nullptr) return;
    files->add_figures(kscope_figures(tables), content.figures);
    files->add_file("statuses.csv").write(statuses_csv(units));
    if (!regressions.empty()) files->add_file("splits.csv").write(splits_csv(regressions));
    content.terms += resource("page/kscope-terms.tsv");
    std::ranges::move(describe_methods(units), std::back_inserter(content.methods));
    content.add_explorer("responses", explorer_html(explorer_, units));
  }

  std::vector<MeasureOffer> offers() const override { return offer_measures(units()); }

 private:
  bool shows_published_;
  KeepModels keep_models_;
  Explorer explorer_;
};

}  // namespace

std::unique_ptr<Analysis> analyse_statuses(const Settings& settings) {
  return std::make_unique<StatusAnalysis>(settings);
}

}  // namespace kgprobe
