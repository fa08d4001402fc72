#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include "base/delimited.h"
#include "base/log.h"
#include "base/strings.h"
#include "graph/columns.h"
#include "graph/readers.h"
#include "graph/triples.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

// Headers of a file of names, as header_word gives them. The best first.
constexpr std::string_view kIdColumns =
    "id nodeindex nodeid entityid relationid qid mid uri iri index node entity relation";
constexpr std::string_view kNameColumns =
    "name label nodename entityname relationname title text entity relation";

bool is_iri(std::string_view name) {
  return name.size() > 2 && name.starts_with('<') && name.find_first_of("<>", 1) == name.size() - 1;
}

std::string_view without_brackets(std::string_view name) {
  return is_iri(name) ? name.substr(1, name.size() - 2) : name;
}

std::string_view last_part(std::string_view iri) {
  constexpr std::string_view kResource = "/resource/";  // DBpedia's names may hold a slash: AC/DC.
  const std::string_view whole = without_brackets(iri);
  const std::string_view path = trim_end(whole, "/#");
  if (path.empty()) return whole;
  if (const auto at = path.find(kResource);
      at != std::string_view::npos && contains(path, "dbpedia.org"))
    return path.substr(at + kResource.size());
  if (contains(path, "://")) return path.substr(path.find_last_of("/#") + 1);
  return path.starts_with("urn:") && !path.ends_with(':') ? path.substr(path.rfind(':') + 1) : path;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const bool is_escape =
        text[at] == '%' && at + 2 < text.size() &&
        std::from_chars(&text[at + 1], &text[at + 2] + 1, byte, 16).ptr == &text[at + 2] + 1 &&
        byte >= ' ';
    decoded += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return is_valid_utf8(decoded) ? decoded : std::string(text);
}

bool is_numeral(std::string_view name) {
  return name.find_first_not_of("0123456789") == std::string_view::npos;
}

// What the ids of one series share: "Q" of Q42, or "/m/" of /m/0k2. Nothing if it has no digit.
std::optional<std::string_view> series_of(std::string_view id) {
  const std::size_t digit = id.find_first_of("0123456789");
  return digit == std::string_view::npos ? std::nullopt : std::optional(id.substr(0, digit));
}

std::optional<std::size_t> column_among(const std::vector<std::string>& cells,
                                        std::string_view words) {
  for (const std::string_view word : split(words, ' ')) {
    const auto found = std::ranges::find(cells, word, header_word);
    if (found != cells.end()) return found - cells.begin();
  }
  return std::nullopt;
}

// The concepts and then the relations are numbered as one list.
class GraphNamer {
 public:
  explicit GraphNamer(EdgeTable& table)
      : table_(&table),
        is_named_(table.terms.size() + table.relations.size()),
        are_ids_shared_(std::ranges::all_of(table.relations, is_numeral) &&
                        std::ranges::all_of(table.terms, is_numeral)) {}

  void read_file(const Path& file, const std::string& encoding) {
    list_open_ids(file);
    Found by_first{.names = std::vector<std::string>(is_named_.size())};
    Found by_second = by_first;
    LineReader lines(file, encoding);
    if (kind_of_graph_file(lines) == GraphFileKind::kNTriples) {
      LineReader utf8(file);
      RdfLabels labels;
      read_ntriples(utf8, labels);
      for (const auto& [id, label] : labels) offer(id, label.text, by_first);
    } else {
      read_rows(lines, by_first, by_second);
    }
    open_ids_.clear();

    const bool is_name_first = by_second.count > by_first.count;
    Found& found = is_name_first ? by_second : by_first;
    if (found.count == 0) {
      throw InputError(
          fmt::format("{} names none of the graph's ids, such as \"{}\"; give a file with an id "
                      "and its name on "
                      "each line",
                      file.string(), table_->terms.front()));
    }
    for (std::size_t place = 0; place < is_named_.size(); ++place) {
      if (found.names[place].empty()) continue;
      if (const auto series = series_of(name(place))) named_series_.emplace(*series);
      name(place) = std::move(found.names[place]);
      is_named_[place] = true;
    }
  }

  // Returns whether any name has changed.
  bool name_the_rest(const RdfLabels& labels) {
    bool has_changed = false;
    for (std::size_t place = 0; place < is_named_.size(); ++place) {
      std::string& text = name(place);
      if (!is_named_[place]) {
        const auto label = labels.find(text);
        is_named_[place] = label != labels.end();
        has_changed |= is_named_[place] || is_iri(text);
        if (is_named_[place]) {
          text = label->second.text;
        } else if (is_iri(text)) {
          text = percent_decoded(last_part(text));
        }
      }
      // macOS writes an accent apart from its letter.
      if (character_count(text) == text.size()) continue;
      std::string whole = composed(text);
      has_changed |= whole != text;
      text = std::move(whole);
    }
    return has_changed;
  }

  // Only what looks like the ids that were named: a graph may have words and literals beside them.
  void require_every_name(const RdfLabels& labels, const Path& graph_file) {
    std::vector<std::size_t> unnamed;
    for (std::size_t place = 0; place < is_named_.size(); ++place) {
      const auto series = is_named_[place] ? std::nullopt : series_of(name(place));
      if (series && named_series_.contains(*series) && !labels.contains(name(place)))
        unnamed.push_back(place);
    }
    if (unnamed.empty()) return;
    throw InputError(fmt::format(
        "{}: graph_names lacks {}, such as \"{}\", which a prompt would show as it is; remove "
        "their edges, or name them in one more file",
        graph_file.string(), counted(unnamed.size(), "id"), name(unnamed.front())));
  }

 private:
  struct Found {
    std::vector<std::string> names;
    std::size_t count = 0;
  };

  std::string& name(std::size_t place) {
    const std::size_t terms = table_->terms.size();
    return place < terms ? table_->terms[place] : table_->relations[place - terms];
  }

  void list_open_ids(const Path& file) {
    std::size_t first = 0;
    std::size_t end = is_named_.size();
    if (are_ids_shared_) {
      const std::string word = ascii_lower(file.filename().string());
      const bool is_of_relations = contains(word, "rel");
      if (is_of_relations == (contains(word, "ent") || contains(word, "node"))) {
        throw InputError(file.string() +
                         ": the graph numbers both its concepts and its relations; put \"entity\" "
                         "or \"relation\" in this file's name, to say which it names");
      }
      (is_of_relations ? first : end) = table_->terms.size();
    }
    open_ids_.reserve(end - first);
    for (std::size_t place = first; place < end; ++place) {
      if (is_named_[place]) continue;
      const std::string_view id = name(place);
      open_ids_.emplace(without_brackets(id), place);
      if (is_iri(id)) open_ids_.emplace(last_part(id), place);
    }
  }

  // An id's first name counts.
  void offer(std::string_view id, std::string_view text, Found& found) const {
    if (text.empty()) return;
    for (auto [match, end] = open_ids_.equal_range(without_brackets(id)); match != end; ++match) {
      if (!found.names[match->second].empty()) continue;
      found.names[match->second] = text;
      ++found.count;
    }
  }

  // OpenKE has the name before the id, so both orders are tried.
  void read_rows(LineReader& lines, Found& by_first, Found& by_second) const {
    DelimitedReader rows(lines, ListDialect{.least_cells = 2});
    std::optional<std::pair<std::size_t, std::size_t>> columns;
    for (std::vector<std::string> cells; rows.next(cells);) {
      if (cells.size() < 2) continue;  // A title, a count, or an id with no name.
      if (!columns && !rows.is_comment()) {
        const auto id = column_among(cells, kIdColumns);
        const auto text = column_among(cells, kNameColumns);
        columns = {0, 1};
        if (id && text && id != text) {
          columns = {*id, *text};
          continue;
        }
      }
      const auto [id, text] = columns.value_or(std::pair<std::size_t, std::size_t>(0, 1));
      if (cells.size() <= std::max(id, text)) continue;
      if (rows.separator() == ' ' && cells.size() > 2 && !rows.is_comment())
        rows.reject("spaces do not show where the name starts and ends; put a tab after the id");
      if (std::max(cells[id].size(), cells[text].size()) > kMaxNameBytes)
        rows.reject("a name is over 1 MB long; check the file");
      std::ranges::replace(cells[text], '\n', ' ');
      offer(cells[id], cells[text], by_first);
      if (!rows.is_comment() || is_numeral(cells[text])) offer(cells[text], cells[id], by_second);
    }
  }

  EdgeTable* table_;
  std::vector<bool> is_named_;
  std::set<std::string, std::less<>> named_series_;
  bool are_ids_shared_;  // Whether 7 may be both a concept and a relation.
  std::unordered_multimap<std::string_view, std::size_t> open_ids_;
};

}  // namespace

void give_names(EdgeTable& table, const RdfLabels& labels, const GraphLayout& layout,
                const Path& graph_file) {
  GraphNamer namer(table);
  for (const std::string& file : layout.name_files) namer.read_file(file, layout.encoding);
  if (!layout.name_files.empty()) namer.require_every_name(labels, graph_file);
  if (!namer.name_the_rest(labels) && layout.name_files.empty()) return;

  const std::size_t before = table.terms.size();
  merge_equal_names(table);
  if (table.terms.size() == before) return;
  log_info(fmt::format("{}: ids with the same name are one concept, so {} became {}",
                       graph_file.string(), before, table.terms.size()));
}

}  // namespace kgprobe
