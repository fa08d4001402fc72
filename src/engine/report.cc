#include "engine/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {

std::vector<const Study*> studies_in(const Record& record) {
  std::vector<const Study*> found;
  for (const Study& study : all_studies()) {
    if (study.has_results(record)) found.push_back(&study);
  }
  if (found.empty()) found.push_back(all_studies().data());
  return found;
}

std::vector<std::string> headline_measures() {
  std::vector<std::string> names;
  for (const Study& study : all_studies()) {
    for (const std::string& name : study.measures) place_of(names, name);
  }
  return names;
}

Report::Report(Settings settings)
    : settings_(std::move(settings)), analyses_(all_studies().size()) {
  require_known_measures(settings_.report.gates, headline_measures());
}

void Report::require_same_question(const Record& record) {
  const Hash128 name =
      Hasher().add(record.text("dataset")).add(record.id()).add(dumped(record["variant"])).finish();
  const QuestionDigest digest = digest_of(record);
  const auto& first = questions_.try_emplace(name, digest, record.origin).first->second;
  if (!first.first.contradicts(digest)) return;
  record.reject(fmt::format(
      "question {} of \"{}\" has another text or other choices at {}; report on them apart, or "
      "give one of them another `dataset`",
      record.id(), record.text("dataset"), first.second));
}

void Report::add(const Record& record) {
  require_same_question(record);
  for (const Study* study : studies_in(record)) {
    std::unique_ptr<Analysis>& analysis = analyses_[study - all_studies().data()];
    if (!analysis) analysis = study->analyse(settings_);
    analysis->add(record);
  }
}

std::span<const std::unique_ptr<Analysis>> Report::close() {
  if (questions_.empty()) throw InputError("there are no records to report on; check the input");
  for (const std::unique_ptr<Analysis>& analysis : analyses_) {
    if (analysis) analysis->close();
  }
  return analyses_;
}

std::string Report::finish(const Path& folder, OutputSet& outputs) {
  PageContent content{.note = settings_.report.note};
  const auto files = folder.empty() ? nullptr : std::make_unique<ReportFolder>(folder, outputs);
  for (const std::unique_ptr<Analysis>& analysis : close()) {
    if (analysis) analysis->report(content, files.get(), analyses_);
  }
  if (files) {
    files->add_tables(content.results);
    files->add_tables(content.about_the_run);
    files->add_file("summary.json").write(summary_json(content.summary));
    files->add_file("index.html").write(to_html_page(content));
    files->add_file("report.tex").write(to_latex_document(content));
  }
  summary_ = std::move(content.summary);
  return to_terminal(content);
}

}  // namespace kgprobe
