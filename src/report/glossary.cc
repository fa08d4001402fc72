#include <fmt/format.h>

#include <map>

#include "base/escape.h"
#include "base/strings.h"
#include "report/page.h"

namespace kgprobe {
namespace {

bool has_word_that_starts(const std::string& text, std::string_view start) {
  for (std::size_t at = text.find(start); at != std::string::npos; at = text.find(start, at + 1)) {
    if (at == 0 || std::isalnum(static_cast<unsigned char>(text[at - 1])) == 0) return true;
  }
  return false;
}

}  // namespace

std::string glossary_html(std::string_view terms, std::string_view text) {
  const std::string searched = ascii_lower(text);
  std::map<std::string, std::string> entries;
  for (const std::string_view line : split(terms, '\n')) {
    const std::vector<std::string_view> parts = split(line, '\t');
    const auto is_used = [&](std::string_view start) {
      return has_word_that_starts(searched, start);
    };
    if (line.empty() || std::ranges::none_of(split(parts.at(1), '|'), is_used)) continue;
    entries.try_emplace(
        ascii_lower(parts[0]),
        fmt::format("<dt>{}</dt><dd>{}</dd>\n", escape_html(parts[0]), escape_html(parts.at(2))));
  }
  std::string html = "<dl>\n";
  for (const auto& entry : entries) html += entry.second;
  return html + "</dl>\n";
}

}  // namespace kgprobe
