#include "kgprobe/graph/edge_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/quoted_cell.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

constexpr std::string_view kEnglish = "/c/en/";
constexpr auto kNotFound = std::string_view::npos;

// The segment after the language is the term in every ConceptNet version; senses may follow it.
std::string_view term_of(std::string_view uri) {
  uri.remove_prefix(kEnglish.size());
  return uri.substr(0, uri.find('/'));
}

std::optional<RawEdge> from_uris(const RawEdge& row) {
  if (!row.head.starts_with(kEnglish) || !row.tail.starts_with(kEnglish)) return std::nullopt;
  return RawEdge{.relation = row.relation.substr(row.relation.rfind('/') + 1),
                 .head = term_of(row.head),
                 .tail = term_of(row.tail),
                 .weight = row.weight};
}

}  // namespace

std::optional<RawEdge> EdgeReader::next() {
  while (const auto line = lines_.next()) {
    if (line->find_first_not_of(" \t,;") == kNotFound || line->starts_with('#')) continue;
    if (separator_ == 0 && detect_layout(*line)) continue;
    if (const auto edge = is_dump_ ? read_assertion(*line) : read_listed_edge(*line)) return edge;
  }
  if (!title_.empty()) reject_title();
  return std::nullopt;
}

bool EdgeReader::detect_layout(std::string_view line) {
  is_dump_ = line.starts_with("/a/[");
  const auto is_divided = [&](char candidate) {
    separator_ = candidate;
    split_fields(std::string(line));
    return fields_.size() >= kWeight;
  };
  const bool is_row = std::ranges::any_of(std::array{'\t', ';', ','}, is_divided);
  const bool is_header = is_row && !is_dump_ && read_header();
  if (is_header) title_.clear();
  if (is_row && title_.empty()) return is_header;
  if (is_row) reject_title();
  if (title_.empty()) title_ = lines_.where();
  separator_ = 0;
  return true;
}

// Only a header shows that the lines before it are a title, and not edges with a part missing.
void EdgeReader::reject_title() const {
  throw InputError(
      title_ +
      ": expected a relation, a head, a tail and an optional weight, separated by tabs; "
      "start a comment or a title with #");
}

bool EdgeReader::read_header() {
  static constexpr std::array<std::array<std::string_view, 5>, kColumnCount> kNames = {{
      {"relation", "rel", "predicate", "label", "type"},
      {"head", "subject", "source", "start", "from"},
      {"tail", "object", "target", "end", "to"},
      {"weight", "score", "confidence", "strength", "weights"},
  }};
  std::array<std::size_t, kColumnCount> found{};
  found.fill(kNotFound);
  for (std::size_t column = 0; column < kColumnCount; ++column) {
    for (const std::string_view name : kNames[column]) {
      const auto field = std::ranges::find(fields_, name, ascii_lower);
      if (found[column] == kNotFound && field != fields_.end())
        found[column] = field - fields_.begin();
    }
  }
  const auto missing = std::ranges::find(found, kNotFound) - found.begin();
  // "head,tail,weight" would pass for an edge, and every later row would be misread.
  if (missing < std::ptrdiff_t{kWeight} && std::ranges::count(found, kNotFound) == 1) {
    lines_.reject(fmt::format("the header has no column for the {0}; add one, or name it `{0}`",
                              kNames[missing].front()));
  }
  if (missing < std::ptrdiff_t{kWeight}) return false;
  position_ = found;
  max_fields_ = fields_.size();
  return true;
}

void EdgeReader::split_fields(std::string_view line) {
  fields_.clear();
  while (true) {
    if (const auto quoted = take_quoted_cell(line, separator_)) {
      fields_.emplace_back(trim(*quoted));
    } else {
      const auto end = std::min(line.find(separator_), line.size());
      fields_.emplace_back(trim(line.substr(0, end)));
      line.remove_prefix(end);
    }
    if (line.empty()) break;
    line.remove_prefix(1);
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
}

std::optional<RawEdge> EdgeReader::read_assertion(std::string_view line) const {
  std::array<std::string_view, 4> uris;  // The assertion, its relation, its start and its end.
  for (std::string_view& uri : uris) {
    const auto tab = line.find('\t');
    if (tab == kNotFound) {
      lines_.reject("a ConceptNet row has five fields separated by tabs; download the dump again");
    }
    uri = line.substr(0, tab);
    line.remove_prefix(tab + 1);
  }
  auto edge = from_uris({.relation = uris[1], .head = uris[2], .tail = uris[3]});
  if (!edge) return std::nullopt;

  // Parsing all the JSON would take longer than the rest of the import. This can only match a key,
  // since quotes inside a string are escaped.
  constexpr std::string_view kKey = "\"weight\":";
  const auto key = line.rfind(kKey);
  const auto end = line.find_first_of(",}", key);
  if (end == kNotFound) lines_.reject("the row's JSON has no weight; download the dump again");
  edge->weight = read_weight(trim(line.substr(key + kKey.size(), end - key - kKey.size())));
  return edge;
}

std::optional<RawEdge> EdgeReader::read_listed_edge(std::string_view line) {
  split_fields(composed(std::string(line)));  // macOS writes an accent apart from its letter.
  const auto field = [&](Column column) {
    return position_[column] < fields_.size() ? std::string_view(fields_[position_[column]]) : "";
  };
  RawEdge edge{.relation = field(kRelation), .head = field(kHead), .tail = field(kTail)};
  if (fields_.size() > max_fields_) {
    lines_.reject(
        fmt::format("found {} fields where {} are expected; quote a term that holds the "
                    "separator, or name the columns relation, head and tail in a header",
                    fields_.size(), max_fields_));
  }
  if (edge.relation.empty() || edge.head.empty() || edge.tail.empty()) {
    if (std::ranges::count(line, '"') % 2 == 1)
      lines_.reject("a quotation mark never closes; keep each edge on one line");
    lines_.reject("an edge needs a relation, a head and a tail; complete the row or remove it");
  }
  if (!field(kWeight).empty()) edge.weight = read_weight(field(kWeight));
  return edge.head.starts_with("/c/") ? from_uris(edge) : edge;
}

double EdgeReader::read_weight(std::string_view text) const {
  // Spreadsheets use semicolons exactly where the comma is the decimal mark. Elsewhere, one before
  // three digits may divide thousands.
  const bool may_be_thousands = separator_ != ';' && text.size() > 4 &&
                                text[text.size() - 4] == ',' && !text.starts_with('0');
  const auto weight = parse_number(may_be_thousands ? text : replace_all(text, ",", "."));
  if (!weight) {
    lines_.reject(fmt::format("the weight \"{}\" is not a number; write it like 1.5", text));
  }
  return *weight;
}

}  // namespace kgprobe
