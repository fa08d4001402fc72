#include "graph/lexicon.h"

#include <algorithm>
#include <initializer_list>
#include <unordered_map>
#include <unordered_set>

#include "base/resources.h"
#include "base/strings.h"

namespace kgprobe {
namespace {

std::vector<std::string_view> lines_of(std::string_view name) {
  return split(trim(resource(name)), '\n');
}

std::unordered_set<std::string_view> word_set(std::string_view name) {
  const auto words = lines_of(name);
  return {words.begin(), words.end()};
}

const std::unordered_map<std::string_view, std::string_view>& listed_lemmas() {
  static const auto kTable = [] {
    std::unordered_map<std::string_view, std::string_view> table;
    for (const std::string_view line : lines_of("lexicon/lemmas.tsv")) {
      const auto tab = line.find('\t');
      table[line.substr(0, tab)] = line.substr(tab + 1);
    }
    for (const std::string_view pronoun :
         split("i me my myself you your yours yourself yourselves he him his himself she her hers "
               "herself it its itself we us our ours ourselves they them their theirs themselves",
               ' ')) {
      table[pronoun] = kPronounLemma;
    }
    table["n't"] = "not";
    table["'re"] = table["'m"] = "be";
    table["'ve"] = "have";
    return table;
  }();
  return kTable;
}

bool ends_with_any(std::string_view word, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](auto ending) { return word.ends_with(ending); });
}

// scripts/make_lemmas.py lists the words for which this rule fails, so the two must agree.
std::string without_plural(std::string_view word) {
  if (word.size() <= 3 || !word.ends_with('s') || ends_with_any(word, {"ss", "us", "is"})) {
    return std::string(word);
  }
  if (word.ends_with("ies")) return std::string(word.substr(0, word.size() - 3)) + 'y';
  word.remove_suffix(ends_with_any(word, {"sses", "xes", "ches", "shes"}) ? 2 : 1);
  return std::string(word);
}

// Where the run of word characters that starts at `offset` ends.
std::size_t word_end(std::string_view text, std::size_t offset) {
  for (std::size_t next = offset; next < text.size(); offset = next) {
    if (!is_word_character(next_character(text, next))) break;
  }
  return offset;
}

// The clitic that the apostrophe at `offset` starts, or an empty view.
std::string_view clitic_at(std::string_view text, std::size_t offset) {
  if (!text.substr(offset).starts_with('\'')) return {};
  const std::string_view clitic = text.substr(offset, word_end(text, offset + 1) - offset);
  return ends_with_any(clitic, {"'s", "'t", "'d", "'m", "'re", "'ve", "'ll"}) ? clitic : "";
}

}  // namespace

bool is_stop_word(std::string_view word) {
  static const auto kWords = word_set("lexicon/stop-words.txt");
  return kWords.contains(word);
}

bool is_broad_stop_word(std::string_view word) {
  static const auto kWords = word_set("lexicon/more-stop-words.txt");
  return is_stop_word(word) || kWords.contains(word);
}

std::string lemma_of(std::string_view word) {
  const auto listed = listed_lemmas().find(word);
  return listed == listed_lemmas().end() ? without_plural(word) : std::string(listed->second);
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0; start < text.size();) {
    std::size_t end = word_end(text, start);
    if (end == start) {
      const char32_t mark = next_character(text, end);
      const bool is_space = mark <= ' ' || mark == '_' || mark == U'\u00A0';
      if (!is_space) words.push_back(text.substr(start, end - start));
    } else {
      const std::string_view clitic = clitic_at(text, end);
      const std::size_t cut = clitic == "'t" && text[end - 1] == 'n' ? end - 1 : end;
      end += clitic.size();
      if (cut > start) words.push_back(text.substr(start, cut - start));
      if (end > cut) words.push_back(text.substr(cut, end - cut));
    }
    start = end;
  }
  return words;
}

}  // namespace kgprobe
