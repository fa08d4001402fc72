#include "report/overview.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/lists.h"
#include "base/strings.h"
#include "report/grid.h"

namespace kgprobe {
namespace {

using Escape = std::string (*)(std::string_view);
using WriteShare = std::string (*)(const CellText&);

CellText share_text(const Estimate& share, std::size_t digits) {
  const auto number = [digits](double value) {
    const std::string text = fmt::format("{:.{}f}", 100 * value, digits);
    return text.starts_with('-') && parse_number(text) == 0 ? text.substr(1) : text;
  };
  if (std::isnan(share.value)) return {"-"};
  const Interval ends = share.interval();
  return {number(share.value),
          std::isnan(ends.low) ? "" : fmt::format("({}, {})", number(ends.low), number(ends.high))};
}

// A line for each part of the systems' headings.
std::vector<Texts> heading_lines(const Overview& overview, Escape escape) {
  std::vector<Texts> lines(overview.systems.front().heading.size(), Texts{""});
  for (const Overview::System& system : overview.systems) {
    for (std::size_t i = 0; i < lines.size(); ++i) lines[i].push_back(escape(system.heading[i]));
  }
  return lines;
}

std::vector<Texts> body_lines(const Overview& overview, Escape escape, WriteShare write) {
  std::vector<Texts> lines = {{"Questions"}};
  for (const Overview::System& system : overview.systems)
    lines.front().push_back(std::to_string(system.questions));
  for (const Overview::Measure& measure : overview.measures) {
    Texts& line = lines.emplace_back(Texts{escape(measure.title)});
    for (const Estimate& share : measure.shares)
      line.push_back(write(share_text(share, overview.digits)));
  }
  return lines;
}

std::string with_interval(const CellText& cell) {
  return std::string(trim(cell.value + ' ' + cell.interval));
}

template <std::size_t kWidest = 56>
std::string shortened(std::string_view text) {
  std::string kept = printable(text);
  if (terminal_width(kept) <= kWidest) return kept;
  std::size_t end = 0;
  while (terminal_width(kept.substr(0, end)) < kWidest - 2) next_character(kept, end);
  return kept.substr(0, end) + "…";
}

std::string aligned_overview(const Overview& overview, std::size_t systems, WriteShare write) {
  std::vector<Texts> lines = heading_lines(overview, shortened<40>);
  std::ranges::move(body_lines(overview, printable, write), std::back_inserter(lines));
  for (Texts& line : lines) line.resize(systems + 1);
  // A row that only narrows the one above it need not repeat that.
  for (std::string whole; Texts& line : lines) {
    const bool narrows = !whole.empty() && line[0].starts_with(whole + ", at ");
    line[0] = shortened(narrows ? "  " + line[0].substr(whole.size() + 2) : (whole = line[0]));
  }
  std::vector<bool> is_left = {true};
  is_left.resize(systems + 1);
  return align_columns(lines, is_left);
}

}  // namespace

std::string Overview::caption() const {
  const bool has_gaps = std::ranges::any_of(measures, [](const Measure& one) {
    return std::ranges::any_of(one.shares, [](auto& share) { return std::isnan(share.value); });
  });
  return fmt::format(
      "In percent{}, with 95% intervals. Each row is over the questions that it applies to.{}",
      subject.empty() ? "" : ", " + subject,
      has_gaps ? " A dash: not run, too few questions, or too many prompts skipped or cut." : "");
}

std::string to_terminal(const Overview& overview, std::size_t width) {
  const auto fits = [width](const std::string& text) {
    return std::ranges::all_of(
        split(text, '\n'), [&](std::string_view line) { return terminal_width(line) <= width; });
  };
  const std::string title =
      "In percent" + (overview.subject.empty() ? "" : ", " + shortened(overview.subject));
  const std::size_t all = overview.systems.size();
  if (const std::string whole = aligned_overview(overview, all, with_interval); fits(whole))
    return title + ", with 95% intervals\n" + whole;
  for (std::size_t shown = all; shown > 0; --shown) {
    const std::string text =
        aligned_overview(overview, shown, [](const CellText& cell) { return cell.value; });
    if (!fits(text)) continue;
    return fmt::format("{}{}\n{}", title,
                       shown < all ? fmt::format("; {} of {} columns", shown, all) : "", text);
  }
  return "";
}

std::string to_markdown(const Overview& overview) {
  std::string text = "| |";
  for (const Overview::System& system : overview.systems)
    text += ' ' + escape_markdown(join(system.heading, ", ")) + " |";
  text += "\n| --- |" + join(Texts(overview.systems.size(), " --: |"), "") + '\n';
  for (const Texts& line : body_lines(overview, escape_markdown, with_interval))
    text += "| " + join(line, " | ") + " |\n";
  return text + '\n' + escape_markdown(overview.caption()) + '\n';
}

std::string to_latex(const Overview& overview) {
  const auto rows = [](const std::vector<Texts>& lines) {
    return join(mapped(lines, [](const Texts& line) { return join(line, " & ") + " \\\\\n"; }), "");
  };
  const WriteShare write = [](const CellText& cell) -> std::string {
    if (cell.value == "-") return "--";
    return replace_all(
        cell.value + (cell.interval.empty() ? "" : " {\\scriptsize " + cell.interval + '}'), "-",
        "$-$");
  };
  return latex_float('l' + std::string(overview.systems.size(), 'r'), overview.caption(),
                     "tab:overview-" + overview.study,
                     rows(heading_lines(overview, escape_latex)) + "\\midrule\n" +
                         rows(body_lines(overview, escape_latex, write)));
}

std::string to_html(const Overview& overview) {
  const WriteShare write = [](const CellText& cell) {
    return cell.value + "<small>" + cell.interval + "</small>";
  };
  std::string html = "<div class=\"scroll\" tabindex=\"0\"><table class=\"overview\">\n<thead>";
  for (const Texts& line : heading_lines(overview, escape_html))
    html += "<tr><th>" + join(line, "</th><th>") + "</th></tr>";
  html += "</thead>\n<tbody>\n";
  for (const Texts& line : body_lines(overview, escape_html, write))
    html += "<tr><td class=\"label\">" + join(line, "</td><td>") + "</td></tr>\n";
  return html + "</tbody></table></div>\n<p class=\"note\">" + escape_html(overview.caption()) +
         "</p>\n";
}

plot::Figure to_figure(const Overview& overview, std::string name) {
  plot::Figure figure{
      .name = std::move(name),
      .caption = fmt::format("The main results{}. Whiskers are 95% intervals.",
                             overview.subject.empty() ? "" : ", " + overview.subject),
      .marks = plot::Figure::Marks::kRows,
      .x_label = "Share of questions (%)"};
  for (const Overview::Measure& measure : overview.measures) {
    for (std::size_t i = 0; i < overview.systems.size(); ++i)
      put(figure, {}, join(overview.systems[i].heading, ", "), measure.title, measure.shares[i]);
  }
  return figure;
}

}  // namespace kgprobe
