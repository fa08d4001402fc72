#include <future>

#include "kgprobe/base/resources.h"
#include "report/kscope/claims.h"
#include "report/kscope/figures.h"
#include "report/kscope/findings.h"
#include "report/kscope/published.h"
#include "report/kscope/response_explorer.h"
#include "report/kscope/sampled_results.h"
#include "report/kscope/tables.h"
#include "report/study_part.h"

namespace kgprobe {
namespace {

class KscopePart final : public StudyPart {
 public:
  KscopePart(const ReportOptions& options, const std::vector<Unit>& scored)
      : options_(options),
        results_(options.results),
        explorer_(options.explorer_limit),
        scored_(&scored) {}

  void add(const Record& record) override { explorer_.add(results_.add(record), record); }

  void finish(PageContent& content, ReportFolder* files) override {
    const std::vector<SampledUnit> units = results_.take_units();
    auto pending_stability =
        std::async(std::launch::async, status_stability_table, SampledUnits(units));
    const std::vector<Regression> regressions = fit_regressions(units, options_.keep_models);
    const Table stability = pending_stability.get();
    const Table claims = kscope_claims_table(units, regressions);
    std::vector<Table> tables = {shares_table(units),
                                 transitions_table(units),
                                 success_table(units),
                                 stability,
                                 status_by_band_table(units, *scored_),
                                 acceptance_by_status_table(units, *scored_),
                                 regressions_table(regressions),
                                 importances_table(regressions),
                                 top_five_table(regressions),
                                 rank_correlations_table(regressions),
                                 rewrites_table(units),
                                 rewrite_features_table(units),
                                 summary_checks_table(units),
                                 claims};
    if (options_.against) tables.push_back(kscope_published_table(units, regressions, stability));
    content.add(find_in(units, regressions, claims), tables,
                {responses_table(units), troubles_table(units), sampling_settings_table(units)});
    if (files == nullptr) return;
    files->add_figures(kscope_figures(tables), content.figures);
    files->add_file("statuses.csv").write(statuses_csv(units));
    if (!regressions.empty()) files->add_file("splits.csv").write(splits_csv(regressions));
    content.terms += resource("page/kscope-terms.html");
    content.add_explorer("responses", explorer_.to_html(units));
  }

 private:
  ReportOptions options_;
  SampledResults results_;
  ResponseExplorer explorer_;
  const std::vector<Unit>* scored_;
};

}  // namespace

std::unique_ptr<StudyPart> make_kscope_part(const ReportOptions& options,
                                            const std::vector<Unit>& scored) {
  return std::make_unique<KscopePart>(options, scored);
}

}  // namespace kgprobe
