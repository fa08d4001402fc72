#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/log.h"
#include "base/strings.h"
#include "graph/readers.h"
#include "graph/triples.h"

namespace kgprobe {
namespace {

// The best first.
constexpr auto kLabelPredicates = std::to_array<std::string_view>({
    "<http://www.w3.org/2000/01/rdf-schema#label>",
    "<http://www.w3.org/2004/02/skos/core#prefLabel>",
    "<http://schema.org/name>",
    "<https://schema.org/name>",
    "<http://xmlns.com/foaf/0.1/name>",
    "<http://rdf.freebase.com/ns/type.object.name>",
});

// Their objects are prose or further names, and no concepts.
constexpr auto kNotePredicates = std::to_array<std::string_view>({
    "<http://www.w3.org/2000/01/rdf-schema#comment>",
    "<http://www.w3.org/2004/02/skos/core#altLabel>",
    "<http://www.w3.org/2004/02/skos/core#definition>",
    "<http://schema.org/description>",
    "<https://schema.org/description>",
    "<http://dbpedia.org/ontology/abstract>",
});

struct RdfTerm {
  std::string text;
  std::string language;
  bool is_literal = false;
};

// One line of N-Triples, or of N-Quads.
class TripleParser {
 public:
  TripleParser(std::string_view line, const LineReader& lines) : rest_(line), lines_(&lines) {}

  bool is_at_end() {
    rest_ = trim(rest_);
    return rest_.empty() || rest_.starts_with('#');
  }

  void read(RdfTerm& subject, RdfTerm& predicate, RdfTerm& object) {
    read_term(subject);
    read_term(predicate);
    read_term(object);
    if (subject.is_literal || predicate.is_literal) reject("only the object may be in quotes");
    if (RdfTerm graph; !is_at_end() && rest_.find_first_of("<_") == 0) read_term(graph);
    if (is_at_end() || !skip(".") || !is_at_end())
      reject("a triple ends its line with a full stop");
  }

 private:
  [[noreturn]] void reject(std::string_view rule) const {
    lines_->reject(
        fmt::format("this is not N-Triples, where {}; if the file is Turtle or other RDF, {}", rule,
                    kConvertToNTriples));
  }

  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  // A blank node or a language, which may touch the full stop.
  std::string_view take_word() {
    const auto word = trim_end(rest_.substr(0, rest_.find_first_of(" \t<#")), ".");
    rest_.remove_prefix(word.size());
    return word;
  }

  void read_term(RdfTerm& term) {
    rest_ = trim(rest_);
    term.language.clear();
    term.is_literal = skip("\"");
    if (term.is_literal) {
      term.text.clear();
      read_until('"', term.text);
      if (skip("@")) term.language = ascii_lower(take_word());
      if (std::string type; skip("^^<")) read_until('>', type);
    } else if (skip("<")) {
      term.text = '<';
      read_until('>', term.text);
      term.text += '>';
    } else if (rest_.starts_with("_:")) {
      term.text = take_word();
    } else {
      reject("a line has three terms, each an <IRI>, a _:node or a \"literal\"");
    }
    if (term.text.size() > kMaxNameBytes)
      lines_->reject("a term is over 1 MB long; shorten it, or remove the line");
  }

  void read_until(char end, std::string& text) {
    while (true) {
      const std::string_view plain(rest_.begin(), std::ranges::find_if(rest_, [end](char one) {
                                     return one == end || one == '\\';
                                   }));
      if (plain.size() == rest_.size())
        reject(fmt::format("a term closes with {} on its line", end));
      text += plain;
      rest_.remove_prefix(plain.size());
      const bool is_escape = rest_.front() == '\\';
      rest_.remove_prefix(1);
      if (!is_escape) return;
      // A name stays on one line.
      const char32_t character = read_escape();
      text += to_utf8(character < ' ' ? U' ' : character);
    }
  }

  char32_t read_escape() {
    for (const std::string_view mark : {"\"", "'", "\\"}) {
      if (skip(mark)) return static_cast<unsigned char>(mark.front());
    }
    for (const std::string_view control : {"t", "b", "n", "r", "f"}) {
      if (skip(control)) return ' ';
    }
    const bool is_short = skip("u");
    if (!is_short && !skip("U")) reject("a backslash starts an escape such as \\n or \\u00E9");
    std::uint32_t code = read_hex(is_short ? 4 : 8);
    // Java's writers give UTF-16's pairs.
    if (code >> 10U == 0x36 && skip("\\u")) {
      const std::uint32_t low = read_hex(4);
      if (low >> 10U == 0x37) code = 0x10000 + ((code & 0x3FFU) << 10U) + (low & 0x3FFU);
    }
    if (code > 0x10FFFF || code >> 11U == 0x1B) reject("an escape gives a Unicode character");
    return code;
  }

  std::uint32_t read_hex(std::size_t count) {
    const std::string_view digits = rest_.substr(0, count);
    const char* const end = std::to_address(digits.end());
    std::uint32_t code = 0;
    if (digits.size() < count ||
        std::from_chars(std::to_address(digits.begin()), end, code, 16).ptr != end)
      reject("\\u has four hex digits, and \\U eight");
    rest_.remove_prefix(count);
    return code;
  }

  std::string_view rest_;
  const LineReader* lines_;
};

constexpr std::size_t kForeignLanguage = 3;

std::size_t language_rank(std::string_view language) {
  if (language == "en") return 0;
  if (language.starts_with("en-")) return 1;
  return language.empty() || language == "mul" ? 2 : kForeignLanguage;
}

// Wikidata labels a property under another IRI than its triples use.
void use_labelled_iri(std::string& predicate) {
  constexpr std::string_view kDirect = "<http://www.wikidata.org/prop/direct/";
  if (predicate.starts_with(kDirect))
    predicate.replace(0, kDirect.size(), "<http://www.wikidata.org/entity/");
}

}  // namespace

EdgeTable read_ntriples(LineReader& lines, RdfLabels& labels) {
  TripleCollector collector;
  RdfTerm subject;
  RdfTerm predicate;
  RdfTerm object;
  std::size_t left_out = 0;
  while (const auto line = lines.next()) {
    TripleParser parser(*line, lines);
    if (parser.is_at_end()) continue;
    parser.read(subject, predicate, object);
    const std::string_view tail = trim(object.text);
    const std::size_t language = language_rank(object.language);
    const std::size_t kind =
        std::ranges::find(kLabelPredicates, predicate.text) - kLabelPredicates.begin();
    if (object.is_literal && !tail.empty() && kind < kLabelPredicates.size()) {
      const std::size_t rank = (language * kLabelPredicates.size()) + kind;
      RdfLabel& label = labels[subject.text];
      if (label.text.empty() || rank < label.rank) label = {std::string(tail), rank};
    } else if (tail.empty() || language == kForeignLanguage ||
               std::ranges::count(kNotePredicates, predicate.text) > 0) {
      ++left_out;
    } else {
      use_labelled_iri(predicate.text);
      collector.add(predicate.text, subject.text, tail, 1);
    }
  }
  if (left_out > 0) {
    log_info(fmt::format("{}: left out {} of descriptions, aliases or text that is not English",
                         lines.name(), counted(left_out, "triple")));
  }
  return to_edge_table(std::move(collector).finish());
}

}  // namespace kgprobe
