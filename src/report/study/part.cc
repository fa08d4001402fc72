#include <future>

#include "kgprobe/base/resources.h"
#include "report/explorer.h"
#include "report/formats/tidy.h"
#include "report/study/figures.h"
#include "report/study/findings.h"
#include "report/study/tables.h"
#include "report/study_part.h"

namespace kgprobe {
namespace {

std::vector<Table> result_tables(Units units, const ReportOptions& options) {
  std::vector<std::future<Table>> further;
  for (const auto make :
       {joined_table, claims_table, decomposition_table, noise_decomposition_table, controls_table,
        stability_table, claim_stability_table, retrieval_table, retrieval_cutoff_table,
        calibration_table, features_table, rivals_table, contradictions_table}) {
    further.push_back(std::async(std::launch::async, make, units));
  }
  std::vector<Table> tables = paper_tables(units);
  Table published = published_table(options.against ? units : Units(), tables);
  for (std::future<Table>& table : further) tables.push_back(table.get());
  tables.push_back(std::move(published));
  return tables;
}

class AcceptancePart final : public StudyPart {
 public:
  AcceptancePart(const ReportOptions& options, std::vector<Unit>& units)
      : options_(options),
        results_(options.results),
        explorer_(options.explorer_limit),
        units_(&units) {}

  void add(const Record& record) override {
    const Results::Added added = results_.add(record);
    if (added.is_measured) explorer_.add(added.unit, added.detail);
  }

  void finish(PageContent& content, ReportFolder* files) override {
    const Units units = *units_ = results_.take_units();
    // Without a folder, they are never asked for.
    auto to_draw = std::async(files == nullptr ? std::launch::deferred : std::launch::async,
                              study_figures, units);
    const std::vector<Table> results = result_tables(units, options_);
    // Each core has work until the end: the tidy file is as slow as all that is left.
    std::future<void> tidied;
    if (files != nullptr)
      tidied = std::async(std::launch::async, write_tidy_csv, units,
                          std::ref(files->add_file("tidy.csv")));
    content.add(find_in(units, results), results,
                {left_out_table(units), error_table(units), settings_table(units)});
    if (files == nullptr) return;
    files->add_figures(to_draw.get(), content.figures);
    content.terms += resource("page/acceptance-terms.html");
    content.add_explorer("explorer", explorer_.to_html(units));
    tidied.get();
  }

 private:
  ReportOptions options_;
  Results results_;
  Explorer explorer_;
  std::vector<Unit>* units_;
};

}  // namespace

std::unique_ptr<StudyPart> make_acceptance_part(const ReportOptions& options,
                                                std::vector<Unit>& units) {
  return std::make_unique<AcceptancePart>(options, units);
}

}  // namespace kgprobe
