#include <fmt/format.h>

#include "base/lists.h"
#include "base/strings.h"
#include "report/grid.h"
#include "report/page.h"

namespace kgprobe {
namespace {

constexpr std::size_t kScreenColumns = 100;
constexpr std::size_t kScreenLines = 32;
constexpr std::size_t kMostOverviewRows = 8;

std::size_t lines_in(const std::string& text) { return std::ranges::count(text, '\n'); }

// `lead` starts the first line, and as many spaces the others.
std::string wrapped(std::string_view paragraph, std::string lead) {
  const std::string plain = printable(paragraph);
  std::string text;
  for (std::string_view rest = trim(plain); !rest.empty(); lead.assign(lead.size(), ' ')) {
    std::size_t end = 0;
    for (std::size_t next = 0, width = lead.size(); next < rest.size(); end = next) {
      width += terminal_width(to_utf8(next_character(rest, next)));
      if (width > kScreenColumns) break;
    }
    if (end < rest.size()) end = std::min(end, rest.rfind(' ', end));
    text += fmt::format("{}{}\n", lead, rest.substr(0, end));
    rest = trim(rest.substr(end));
  }
  return text;
}

// In the order in which they get room: its heading with its answer, and then each other finding.
Texts paragraphs_of(const Findings& findings) {
  Texts all = {wrapped(findings.heading, "") + wrapped(join(findings.answer, " "), "  ")};
  Texts sentences = findings.sentences;
  if (!findings.headline.empty()) sentences.insert(sentences.begin(), findings.headline);
  for (const bool is_urgent : {true, false}) {
    for (const std::string& one : sentences) {
      if (findings.urgent.contains(one) == is_urgent && !findings.answered.contains(one))
        all.push_back(wrapped(one, "  - "));
    }
  }
  return all;
}

}  // namespace

std::string to_screen(const PageContent& content) {
  std::string ending;
  if (!content.overviews.empty()) {
    Overview overview = content.overviews.front();
    const std::size_t rows = overview.measures.size();
    overview.measures.resize(std::min(rows, kMostOverviewRows));
    ending = to_terminal(overview, kScreenColumns);
    if (rows > kMostOverviewRows)
      ending += fmt::format("  … and {}.\n", counted(rows - kMostOverviewRows, "more row"));
    ending += '\n';
  }
  std::string opening = content.note.empty() ? "" : wrapped(content.note, "") + '\n';
  if (lines_in(opening) > kScreenLines / 4) opening = "The page has your note.\n\n";

  const std::vector<Texts> all = mapped(content.findings, paragraphs_of);
  Texts shown(all.size());
  std::size_t used = lines_in(opening + ending) + 1;
  std::size_t left_out = 0;
  std::size_t rounds = 0;
  for (const Texts& paragraphs : all) rounds = std::max(rounds, paragraphs.size());
  // The units take turns, so that the first does not fill the screen.
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t unit = 0; unit < all.size(); ++unit) {
      if (round >= all[unit].size()) continue;
      used += lines_in(all[unit][round]) + (round == 0 ? 1 : 0);
      if (used > kScreenLines) {
        ++left_out;
      } else {
        shown[unit] += all[unit][round];
      }
    }
  }
  std::erase(shown, "");
  return opening + join(shown, "\n") +
         (left_out == 0 ? "" : fmt::format("… and {}.\n", counted(left_out, "more finding"))) +
         '\n' + ending;
}

std::string to_terminal(const PageContent& content) {
  std::string text;
  for (const auto* tables : {&content.results, &content.about_the_run}) {
    for (const Table& table : *tables) {
      const bool has_something =
          table.has_rows() || (table.name.ends_with("published") && !table.sections.empty());
      if (has_something && content.main_tables.contains(table.name))
        text += to_terminal(table) + "\n\n";
    }
  }
  for (const Overview& overview : content.overviews)
    text += to_terminal(overview, SIZE_MAX) + "\n\n";
  text += "Findings, with 95% intervals\n";
  if (!content.note.empty()) text += printable(content.note) + '\n';
  for (const Findings& findings : content.findings) {
    text += '\n' + findings.heading + '\n';
    if (!findings.headline.empty()) text += "  " + printable(findings.headline) + '\n';
    for (const std::string& sentence : findings.sentences)
      text += "  " + printable(sentence) + '\n';
  }
  return text;
}

}  // namespace kgprobe
