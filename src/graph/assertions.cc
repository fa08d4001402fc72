#include <array>
#include <utility>

#include "base/strings.h"
#include "graph/readers.h"
#include "graph/triples.h"

namespace kgprobe {
namespace {

// Parsing all the JSON would take longer than the rest of the import. This can only match a key,
// since quotes inside a string are escaped. pandas doubles every quote.
double assertion_weight(std::string_view json, const LineReader& lines) {
  const std::string_view key = json.starts_with('"') ? R"("weight"":)" : R"("weight":)";
  const auto start = json.rfind(key);
  const auto end = json.find_first_of(",}", start);
  const auto weight = end == std::string_view::npos
                          ? std::nullopt
                          : parse_number(trim(json.substr(0, end).substr(start + key.size())));
  if (!weight) lines.reject("the row's JSON has no weight; download the dump again");
  return *weight;
}

}  // namespace

// The segment after the language is the term in every ConceptNet version; senses may follow it.
std::optional<std::string_view> english_term(std::string_view uri) {
  constexpr std::string_view kEnglish = "/c/en/";
  if (!uri.starts_with(kEnglish)) return std::nullopt;
  uri.remove_prefix(kEnglish.size());
  uri = uri.substr(0, uri.find('/'));
  return uri.empty() ? std::nullopt : std::optional(uri);
}

EdgeTable read_assertions(LineReader& lines) {
  TripleCollector collector;
  while (const auto line = lines.next()) {
    std::string_view rest = *line;
    if (rest.find_first_not_of(" \t,;") == std::string_view::npos || rest.starts_with('#'))
      continue;
    std::array<std::string_view, 4> uris;  // The assertion, its relation, its start and its end.
    for (std::string_view& uri : uris) {
      const auto tab = rest.find('\t');
      if (tab > kMaxNameBytes)  // As it is when there is none.
        lines.reject("a ConceptNet row has five fields separated by tabs; download the dump again");
      uri = rest.substr(0, tab);
      rest.remove_prefix(tab + 1);
    }
    const auto head = english_term(uris[2]);
    const auto tail = english_term(uris[3]);
    if (!head || !tail) continue;
    const std::string_view relation = uris[1].substr(uris[1].rfind('/') + 1);
    if (relation.empty()) lines.reject("the row has no relation; download the dump again");
    collector.add(relation, *head, *tail, assertion_weight(rest, lines));
  }
  return to_edge_table(std::move(collector).finish());
}

}  // namespace kgprobe
