#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/delimited.h"
#include "base/log.h"
#include "base/strings.h"
#include "graph/columns.h"
#include "graph/conceptnet.h"
#include "graph/readers.h"
#include "graph/triples.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

constexpr std::size_t kEdgeCells = 3;
constexpr std::string_view kSayTheColumns =
    "add a header that names the columns head, relation and tail, or give their order, as in "
    "--graph-columns head,relation,tail";

// KGTK joins a node's labels with bars, and may write one as 'milk'@en.
std::string_view first_kgtk_label(std::string_view labels) {
  const std::string_view label = labels.substr(0, labels.find('|'));
  const auto close = label.rfind("'@");
  if (label.starts_with('\'') && close != std::string_view::npos && close > 0)
    return label.substr(1, close - 1);
  const bool is_quoted = label.size() > 1 && label.starts_with('"') && label.ends_with('"');
  return is_quoted ? label.substr(1, label.size() - 2) : label;
}

// In whichever column they are. A concept that is not English becomes empty.
void shorten_conceptnet_uris(std::array<std::string_view, kEdgeCells>& names) {
  const auto is_concept = [](std::string_view name) { return name.starts_with("/c/"); };
  const bool has_concept = std::ranges::any_of(names, is_concept);
  for (std::string_view& name : names) {
    if (is_concept(name)) {
      name = english_term(name).value_or("");
    } else if (name.starts_with("/r/") && (has_concept || conceptnet::is_relation(name))) {
      name = trim_end(name, "/");
      name.remove_prefix(name.rfind('/') + 1);
    }
  }
}

// The words of a comment such as "# columns: head, relation, tail", whatever divides them.
std::vector<std::string> comment_words(const std::vector<std::string>& cells) {
  std::string text = join(cells, " ");
  text.erase(0, text.rfind(':') + 1);
  std::ranges::replace_if(text, [](char one) { return contains("\t,;|()", {&one, 1}); }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(text, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

class EdgeListReader {
 public:
  EdgeListReader(LineReader& lines, const std::vector<std::string>& setting)
      : name_(lines.name()), rules_(setting), rows_(lines, ListDialect{.least_cells = kEdgeCells}) {
    if (rules_.in_order()) columns_ = *rules_.in_order();
  }

  EdgeTable read() && {
    while (rows_.next(cells_)) {
      if (rows_.is_comment()) {
        read_comment();
      } else if (first_edge_.empty() ? !read_preamble() : !read_later_header()) {
        read_edge();
      }
    }
    if (!title_.empty()) reject_title();
    if (foreign_rows_ > 0)
      log_info(fmt::format("{}: left out {} not in English", name_, counted(foreign_rows_, "row")));
    Triples triples = std::move(collector_).finish();
    if (header_.empty() && !triples.rows.empty()) settle_order(triples);
    return to_edge_table(std::move(triples));
  }

 private:
  void take_header() {
    if (header_.empty() && !first_edge_.empty() && !rules_.in_order()) {
      rows_.reject("this header has rows above it; start a title with #, or move the header up");
    }
    columns_ = rules_.read_header(cells_, rows_);
    header_ = cells_;
    label_place_ = std::ranges::find(cells_, "label", header_word) - cells_.begin();
    if (label_place_ == columns_.by_role.at(kRelationRole).place)
      label_place_ = EdgeColumn::kAbsent;
    title_.clear();
  }

  bool is_column_note() const {
    const std::vector<std::string> words = comment_words(cells_);
    return std::ranges::all_of(words, is_known_column) && rules_.roles_named(words) >= kEdgeCells;
  }

  void read_comment() {
    constexpr std::size_t kMaxCommentBytes = 4096;
    std::string& first = cells_.front();
    const bool is_like_edge = cells_.size() >= kEdgeCells && cells_.size() <= columns_.width &&
                              first.find_first_not_of("# ") == 1;
    first.erase(0, first.find_first_not_of("# "));
    if (cells_.size() < kEdgeCells || rules_.roles_named(cells_) < kEdgeCells) {
      if (is_like_edge && !is_column_note()) {
        rows_.reject(
            "this may be a comment, or an edge whose first name starts with #; put a space after "
            "the #, or the name in quotes");
      }
      if (!first_edge_.empty() || !header_.empty() || join(cells_, "").size() > kMaxCommentBytes)
        return;
      if (!is_column_note()) return;
      cells_ = comment_words(cells_);
    } else if (rows_.separator() == ' ') {
      std::erase(cells_, "");
    }
    if (cells_.size() == kEdgeCells) cells_.emplace_back("weight");  // A note may not mention it.
    if (!header_.empty() || first_edge_.empty()) take_header();
  }

  // Returns whether the row is a title, a count or a header.
  bool read_preamble() {
    const std::size_t filled = cells_.size() - std::ranges::count(cells_, "");
    if (filled < kEdgeCells && header_.empty()) {
      // OpenKE's files start with their number of rows.
      const bool is_count = cells_.size() == 1 && parse_number(cells_.front());
      if (title_.empty() && !is_count) title_ = rows_.where();
      return true;
    }
    // "head,tail,weight" is a header too, but "Antonym,head,tail" is not.
    const std::size_t named = rules_.roles_named(cells_);
    const bool is_partial = named == 2 && std::ranges::none_of(cells_, conceptnet::is_relation);
    if (named == kEdgeCells || (header_.empty() && (is_partial || rules_.needs_header()))) {
      take_header();
      return true;
    }
    if (!title_.empty()) reject_title();
    if (header_.empty() && !rules_.in_order() && cells_.size() > columns_.width) {
      rows_.reject(fmt::format(
          "of these {} columns, none is known as the head, the relation or the tail; a graph needs "
          "one edge a row, and --graph-columns can say where, as in -,head,relation,tail,- or "
          "head=NAME,relation=NAME,tail=NAME",
          cells_.size()));
    }
    first_edge_ = rows_.where();
    return false;
  }

  // As `cat` leaves one.
  bool read_later_header() {
    if (cells_ == header_) return true;
    // One cell rules out nearly every row.
    if (cells_.size() < kEdgeCells || !is_known_column(cells_[1]) ||
        rules_.roles_named(cells_) < kEdgeCells) {
      return false;
    }
    take_header();
    return true;
  }

  // Only a header shows that the lines before it are a title, and not edges with a part missing.
  [[noreturn]] void reject_title() const {
    throw InputError(title_ +
                     ": expected a head, a relation, a tail and an optional weight, separated by "
                     "tabs or commas; start a comment or a title with #");
  }

  std::string_view cell(EdgeRole role) const {
    const auto at = [&](std::size_t place) {
      return place < cells_.size() ? std::string_view(cells_[place]) : std::string_view();
    };
    const EdgeColumn& column = columns_.by_role.at(role);
    const std::string_view text =
        column.holds_kgtk_labels ? first_kgtk_label(at(column.place)) : at(column.place);
    return text.empty() ? at(column.id_place) : text;
  }

  void check_name(std::string_view name) const {
    if (name.empty())
      rows_.reject("an edge needs a relation, a head and a tail; complete the row or remove it");
    if (name.size() > kMaxNameBytes) rows_.reject("a name is over 1 MB long; check the file");
    if (name.find('\n') != std::string_view::npos)
      rows_.reject("a name in quotation marks holds a line break; keep each edge on one line");
    if (name.ends_with(']') && (name.starts_with("[\"") || name.starts_with("['")))
      rows_.reject("a cell holds a list; write one edge a row, as with pandas' `explode`");
  }

  void read_edge() {
    if (cells_.size() > columns_.width) {
      rows_.reject(fmt::format(
          "found {} fields where {} are expected; quote a term that holds the separator, or give "
          "every column a name in a header, or a role or - in --graph-columns",
          cells_.size(), columns_.width));
    }
    std::array names = {cell(kRelationRole), cell(kHeadRole), cell(kTailRole)};
    for (const std::string_view name : names) check_name(name);
    shorten_conceptnet_uris(names);
    if (std::ranges::count(names, std::string_view()) > 0) {
      ++foreign_rows_;
      return;
    }
    if (!header_.empty() && (names[0] == "Directed" || names[0] == "Undirected")) {
      rows_.reject(
          "the relation is only the edge's direction, as Gephi writes it; name the column that "
          "says what it means with --graph-columns relation=NAME");
    }
    const double weight = read_weight(cell(kWeightRole));
    if (weight < 0 || is_labelled_false()) {
      rows_.reject(
          "a negative weight or a false label may mark a false triple; remove such rows, or skip "
          "that column with - in --graph-columns");
    }
    collector_.add(names[0], names[1], names[2], weight);
  }

  // Sets for triple classification have as many false triples as true ones.
  bool is_labelled_false() const {
    if (label_place_ >= cells_.size() || rules_.in_order()) return false;
    const std::string label = ascii_lower(cells_[label_place_]);
    return label == "0" || label == "-1" || label == "false";
  }

  double read_weight(std::string_view text) const {
    if (text.empty()) return 1;
    if (const auto weight = parse_number(text)) return *weight;
    // Spreadsheets use semicolons exactly where the comma is the decimal mark. Elsewhere, one
    // before three digits may divide thousands.
    const bool may_be_thousands = rows_.separator() != ';' && text.size() > 4 &&
                                  text[text.size() - 4] == ',' && !text.starts_with('0');
    const auto weight = parse_number(replace_all(text, ",", "."));
    if (!weight || may_be_thousands) {
      rows_.reject(fmt::format(
          "the weight \"{}\" is not a number; write it like 1.5, or say what the columns are with "
          "--graph-columns",
          text.substr(0, 80)));
    }
    return *weight;
  }

  void settle_order(Triples& triples) const {
    if (!rules_.in_order()) {
      const auto column = find_relation_column(triples);
      if (!column) {
        throw InputError(
            fmt::format("{}: there is no known header, and the rows do not show which column is "
                        "the relation; {}",
                        first_edge_, kSayTheColumns));
      }
      put_relation_first(triples, *column);
    }
    const EdgeTable::Row& first = triples.rows.front();
    const auto& names = triples.names;
    if (may_start_with_header(triples, rules_.in_order().has_value())) {
      throw InputError(fmt::format(
          "{}: this may be a header, since no other row has the relation \"{}\"; if so, give "
          "--graph-columns \"head={},relation={},tail={}\", and if not, add a header that names "
          "the columns head, relation and tail",
          first_edge_, names[first.relation], names[first.head], names[first.relation],
          names[first.tail]));
    }
    if (rules_.in_order()) return;
    log_info(fmt::format("{}: no header, so read as \"{} ({}) {}\"", first_edge_, names[first.head],
                         names[first.relation], names[first.tail]));
  }

  std::string name_;
  ColumnRules rules_;
  std::size_t label_place_ = EdgeColumn::kAbsent;
  DelimitedReader rows_;
  // Until the order is known, the first three cells are kept as they come.
  EdgeColumns columns_{.by_role = {{{0}, {1}, {2}, {3}}}, .width = kRoleCount};
  std::vector<std::string> cells_;
  std::vector<std::string> header_;
  std::string title_;       // Where the lines before the first row begin.
  std::string first_edge_;  // Where it is.
  std::size_t foreign_rows_ = 0;
  TripleCollector collector_;
};

}  // namespace

EdgeTable read_edge_list(LineReader& lines, const std::vector<std::string>& columns) {
  return EdgeListReader(lines, columns).read();
}

}  // namespace kgprobe
