#include "kgprobe/report/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/base/error.h"
#include "kgprobe/base/strings.h"
#include "report/kscope/sampled_results.h"
#include "report/study_part.h"

namespace kgprobe {
namespace {

// The others are in the files only.
constexpr auto kTerminalTables = std::to_array<std::string_view>(
    {"table1", "table2", "table3", "table4", "table3-joined", "decomposition", "stability",
     "retrieval", "retrieval-cutoff", "errors", "published", "status-shares", "success",
     "status-by-band", "acceptance-by-status", "regressions", "kscope-published", "responses",
     "kscope-left-out"});

std::string terminal_text(const PageContent& content) {
  std::string text;
  for (const auto* tables : {&content.results, &content.about_the_run}) {
    for (const Table& table : *tables) {
      const bool has_something =
          table.has_rows() || (table.name.ends_with("published") && !table.sections.empty());
      if (has_something && std::ranges::count(kTerminalTables, table.name) > 0)
        text += to_terminal(table) + "\n\n";
    }
  }
  text += "Findings, with 95% intervals\n";
  if (!content.note.empty()) text += printable(content.note) + '\n';
  for (const Findings& findings : content.findings) {
    text += '\n' + findings.heading + '\n';
    if (!findings.headline.empty()) text += "  " + findings.headline + '\n';
    for (const std::string& sentence : findings.sentences)
      text += "  " + printable(sentence) + '\n';
  }
  return text;
}

}  // namespace

Report::Report(ReportOptions options) : options_(std::move(options)) {}

Report::~Report() = default;

void Report::require_same_question(const Record& record) {
  const Hash128 name = Hasher()
                           .add(record.text("dataset"))
                           .add(record.id())
                           .add(dumped(member(record.fields, "variant")))
                           .finish();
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
  if (is_sampled(record)) {
    if (!kscope_) kscope_ = make_kscope_part(options_, scored_units_);
    kscope_->add(record);
  }
  if (!is_sampled(record) || record.has("conditions")) {
    if (!acceptance_) acceptance_ = make_acceptance_part(options_, scored_units_);
    acceptance_->add(record);
  }
}

std::string Report::finish(const Path& folder, OutputSet& outputs) {
  if (!acceptance_ && !kscope_)
    throw InputError("there are no records to report on; check the input");
  PageContent content{.note = options_.note};
  const auto files = folder.empty() ? nullptr : std::make_unique<ReportFolder>(folder, outputs);
  if (acceptance_) acceptance_->finish(content, files.get());
  if (kscope_) kscope_->finish(content, files.get());
  if (files) {
    files->add_tables(content.results);
    files->add_tables(content.about_the_run);
    files->add_file("index.html").write(to_html_page(content));
    files->add_file("report.tex").write(to_latex_document(content));
  }
  return terminal_text(content);
}

}  // namespace kgprobe
