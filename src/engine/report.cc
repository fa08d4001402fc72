#include "engine/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "base/resources.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

bool is_part_of(const std::string& part, const std::string& name) {
  const auto marked = [](std::string text) {
    std::ranges::replace_if(text, [](char one) { return one == '+' || one == ','; }, ':');
    return ':' + text + ':';
  };
  return contains(marked(name), marked(part));
}

}  // namespace

std::vector<const Study*> studies_in(const Record& record) {
  auto found =
      filtered(addresses_of(all_studies()), [&](auto* one) { return one->has_results(record); });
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
  std::vector<std::string> known = headline_measures();
  for (const Study& study : all_studies()) append(known, study.further_measures);
  for (const MeasureChoice& choice : settings_.report.measures) {
    if (std::ranges::count(known, choice.measure) > 0) continue;
    throw InputError(fmt::format("`measures` has no \"{}\"; did you mean {}?", choice.measure,
                                 nearest(choice.measure, known)));
  }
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
  datasets_.insert(record.text("dataset"));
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

void Report::add_shared_parts(PageContent& content, ReportFolder* files) const {
  using Use = OfferedMeasure::Use;
  std::map<const Study*, std::vector<MeasureOffer>> by_study;
  for (std::size_t i = 0; i < analyses_.size(); ++i) {
    if (!analyses_[i]) continue;
    const Study& study = all_studies()[i];
    if (content.title.empty()) content.title = study.question;
    content.terms += resource("page/" + study.name + "-terms.tsv");
    append(content.methods, methods_paragraphs(study.aim, analyses_[i]->methods()));
    std::vector<MeasureOffer>& offers = by_study[&study] = analyses_[i]->offers();
    append(content.summary, headlines_in(study.name, offers));
    std::erase_if(offers, [](const MeasureOffer& one) { return one.unit->original.has_value(); });
  }
  // With none left, the usual rows stand in.
  const auto choices = filtered(settings_.report.measures, [&](const MeasureChoice& choice) {
    if (std::ranges::any_of(by_study, [&](auto& one) { return is_offered(choice, one.second); }))
      return true;
    log_warning(
        fmt::format("`measures`: these records have no \"{}\"; check its condition and its study",
                    choice.text()));
    return false;
  });
  for (const auto& [study, offers] : by_study) {
    Overview overview = make_overview(study->name, offers, choices, Use::kUsual);
    overview.digits = settings_.report.digits;
    if (!overview.measures.empty()) content.overviews.push_back(std::move(overview));
    if (files != nullptr && content.opening.empty()) {
      files->add_figures(
          {to_figure(make_overview(study->name, offers, {}, Use::kMain), "figure-overview")},
          content.opening);
    }
  }
}

// A label may be for a part of a name, such as a framing in a condition's.
void Report::warn_of_unused_names() const {
  std::set<std::string> names = datasets_;
  for (const std::unique_ptr<Analysis>& analysis : analyses_) {
    if (analysis) names.merge(analysis->names());
  }
  names.insert("base");
  for (const auto& entry : settings_.report.display_names) {
    if (std::ranges::any_of(names, [&](auto& name) { return is_part_of(entry.first, name); }))
      continue;
    log_warning(fmt::format("`display_names`: nothing is named \"{}\"; did you mean {}?",
                            entry.first, nearest(entry.first, {names.begin(), names.end()})));
  }
}

std::string Report::finish(const Path& folder, OutputSet& outputs) {
  PageContent content{.note = settings_.report.note};
  const auto files = folder.empty() ? nullptr : std::make_unique<ReportFolder>(folder, outputs);
  for (const std::unique_ptr<Analysis>& analysis : close()) {
    if (analysis) analysis->report(content, files.get(), analyses_);
  }
  add_shared_parts(content, files.get());
  warn_of_unused_names();
  if (files) files->add_whole(content);
  summary_ = std::move(content.summary);
  const std::string page = printable((folder / "index.html").lexically_normal().string());
  if (settings_.report.full)
    return to_terminal(content) + (files ? "\nThe page is " + page + '\n' : "");
  return to_screen(content) +
         (files ? "Figures, tables and every question: " + page
                : "For the page and its figures, add -o FOLDER.") +
         "\nTo print the tables and every finding here, add --full.\n";
}

}  // namespace kgprobe
