#include "studies/kscope/text_statistics.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/strings.h"
#include "graph/lexicon.h"
#include "text/stemmer.h"

namespace kgprobe {
namespace {

using Words = std::vector<std::string>;

// Punctuation is dropped and splits nothing, so "well-known" is one word.
Words words_of(std::string_view text) {
  Words words(1);
  for (std::size_t at = 0; at < text.size();) {
    const char32_t character = next_character(text, at);
    if (is_white_space(character)) words.emplace_back();
    if (is_word_character(character) || character == '_') words.back() += to_utf8(character);
  }
  std::erase(words, "");
  return words;
}

// One of two words or fewer, such as what "e.g." leaves, is not counted.
std::size_t sentence_count(std::string_view text) {
  std::size_t count = 0;
  while (!text.empty()) {
    const auto end = std::min(text.find_first_of(".!?"), text.size() - 1) + 1;
    if (words_of(text.substr(0, end)).size() > 2) ++count;
    text.remove_prefix(end);
  }
  return std::max<std::size_t>(count, 1);
}

bool is_vowel(char letter) { return contains("aeiouy", {&letter, 1}); }

// As in "make", "makes" and "baked", but not "table", "boxes" or "wanted".
bool has_silent_ending(std::string_view word) {
  const char last = word.back();
  if (last == 's' || last == 'd') word.remove_suffix(1);
  if (word.size() < 3 || !word.ends_with('e') || is_vowel(word[word.size() - 2])) return false;
  const std::string_view before = word.substr(word.size() - 2, 1);
  if (before == "l" && !is_vowel(word[word.size() - 3]) && word[word.size() - 3] != 'l')
    return false;
  if (last == 'd') return !contains("td", before);
  return last != 's' || !contains("cghsxz", before);
}

// As in "radio", "actual" and "being", but not "nation", "special" or "equal".
bool is_two_syllables(std::string_view word, std::size_t second) {
  const std::string_view pair = word.substr(second - 1, 2);
  const std::string_view before = second > 1 ? word.substr(second - 2, 1) : " ";
  if (pair == "ia" || pair == "io" || pair == "iu")
    return !contains("cgst", before) || word.substr(second).starts_with("at");
  if (pair == "ua" || pair == "uo") return !contains("gq", before);
  return word.substr(second) == "ing";
}

std::size_t syllable_count(const std::string& word) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < word.size(); ++i) {
    if (is_vowel(word[i]) && (i == 0 || !is_vowel(word[i - 1]) || is_two_syllables(word, i)))
      ++count;
  }
  if (count > 1 && has_silent_ending(word)) --count;
  return std::max<std::size_t>(count, 1);
}

Words rouge_words(std::string_view text) {
  // Python, unlike utf8proc, lowers this one into a letter and a mark.
  std::string letters = lower(replace_all(text, "\u0130", "i "));
  std::ranges::replace_if(
      letters, [](char one) { return (one < 'a' || one > 'z') && (one < '0' || one > '9'); }, ' ');
  return words_of(letters);
}

using Bigrams = std::map<std::pair<std::string, std::string>, std::size_t>;

std::size_t count_bigrams(std::string_view text, Bigrams& bigrams) {
  Words words = rouge_words(text);
  for (std::string& word : words) {
    if (word.size() > 3) word = porter_stem(word);
  }
  for (std::size_t i = 1; i < words.size(); ++i) ++bigrams[{words[i - 1], words[i]}];
  return std::max<std::size_t>(words.size(), 2) - 1;
}

}  // namespace

std::optional<double> readability(std::string_view text) {
  const Words words = words_of(lower(text));
  if (words.empty()) return std::nullopt;
  double syllables = 0;
  for (const std::string& word : words) syllables += static_cast<double>(syllable_count(word));
  const auto size = static_cast<double>(words.size());
  return (0.39 * size / static_cast<double>(sentence_count(text))) + (11.8 * syllables / size) -
         15.59;
}

std::size_t unique_tokens(std::string_view text) {
  std::set<std::string> tokens;
  for (const std::string_view token : split(text, ' ')) {
    // WordNet finds only a bare word in lower case, and reads it as a noun.
    const bool may_be_plural =
        token.ends_with('s') && !is_stop_word(token) &&
        std::ranges::all_of(token, [](char one) { return one >= 'a' && one <= 'z'; });
    tokens.insert(may_be_plural ? lemma_of(token) : lower(token));
  }
  return tokens.size();
}

Rouge rouge2(std::string_view reference, std::string_view text) {
  Bigrams wanted;
  Bigrams found;
  const auto wanted_count = static_cast<double>(count_bigrams(reference, wanted));
  const auto found_count = static_cast<double>(count_bigrams(text, found));
  double shared = 0;
  for (const auto& [bigram, count] : wanted)
    shared += static_cast<double>(std::min(count, found[bigram]));
  return {.recall = shared / wanted_count,
          .precision = shared / found_count,
          .f1 = 2 * shared / (wanted_count + found_count)};
}

std::optional<double> share_of_words_kept(std::string_view question, std::string_view original,
                                          std::string_view rewrite) {
  const auto distinct = [](std::string_view text) {
    const std::string lowered = lower(text);
    std::set<std::string> words;
    for (const std::string_view word : split_words(lowered)) {
      std::size_t start = 0;
      if (is_word_character(next_character(word, start)) && !is_stop_word(word))
        words.emplace(word);
    }
    return words;
  };
  const std::set<std::string> before = distinct(original);
  const std::set<std::string> after = distinct(rewrite);
  double had = 0;
  double kept = 0;
  for (const std::string& word : distinct(question)) {
    had += static_cast<double>(before.count(word));
    kept += static_cast<double>(before.count(word) * after.count(word));
  }
  if (had == 0) return std::nullopt;
  return kept / had;
}

}  // namespace kgprobe
