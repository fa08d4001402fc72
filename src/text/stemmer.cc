#include "text/stemmer.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "base/strings.h"

namespace kgprobe {
namespace {

using Change = std::pair<std::string_view, std::string_view>;

constexpr auto kIrregular = std::to_array<Change>({{"sky", "sky"},
                                                   {"skies", "sky"},
                                                   {"dying", "die"},
                                                   {"lying", "lie"},
                                                   {"tying", "tie"},
                                                   {"news", "news"},
                                                   {"innings", "inning"},
                                                   {"inning", "inning"},
                                                   {"outings", "outing"},
                                                   {"outing", "outing"},
                                                   {"cannings", "canning"},
                                                   {"canning", "canning"},
                                                   {"howe", "howe"},
                                                   {"proceed", "proceed"},
                                                   {"exceed", "exceed"},
                                                   {"succeed", "succeed"}});
constexpr auto kPlurals =
    std::to_array<Change>({{"sses", "ss"}, {"ies", "i"}, {"ss", "ss"}, {"s", ""}});
constexpr auto kDoubleSuffixes = std::to_array<Change>(
    {{"ational", "ate"}, {"tional", "tion"}, {"enci", "ence"},   {"anci", "ance"},
     {"izer", "ize"},    {"bli", "ble"},     {"entli", "ent"},   {"eli", "e"},
     {"ousli", "ous"},   {"ization", "ize"}, {"ation", "ate"},   {"ator", "ate"},
     {"alism", "al"},    {"iveness", "ive"}, {"fulness", "ful"}, {"ousness", "ous"},
     {"aliti", "al"},    {"iviti", "ive"},   {"biliti", "ble"},  {"fulli", "ful"}});
constexpr auto kDerivations = std::to_array<Change>({{"icate", "ic"},
                                                     {"ative", ""},
                                                     {"alize", "al"},
                                                     {"iciti", "ic"},
                                                     {"ical", "ic"},
                                                     {"ful", ""},
                                                     {"ness", ""}});
constexpr auto kEndings = std::to_array<std::string_view>(
    {"al", "ance", "ence", "er", "ic", "able", "ible", "ant", "ement", "ment", "ent", "ion", "ou",
     "ism", "ate", "iti", "ous", "ive", "ize"});

// A "c" for each consonant and a "v" for each vowel. A y after a consonant is a vowel.
std::string shape_of(std::string_view word) {
  std::string shape;
  for (const char letter : word) {
    shape += contains("aeiou", {&letter, 1}) || (letter == 'y' && shape.ends_with('c')) ? 'v' : 'c';
  }
  return shape;
}

std::string_view less(std::string_view word, std::size_t letters) {
  return word.substr(0, word.size() - letters);
}

// How often a vowel is followed by a consonant.
std::size_t measure(std::string_view stem) {
  const std::string shape = shape_of(stem);
  std::size_t count = 0;
  for (auto at = shape.find("vc"); at != std::string::npos; at = shape.find("vc", at + 1)) ++count;
  return count;
}

bool ends_short(std::string_view stem) {
  const std::string shape = shape_of(stem);
  return shape == "vc" ||
         (shape.ends_with("cvc") && !contains("wxy", stem.substr(stem.size() - 1)));
}

// Only the first suffix that fits is tried.
void replace_suffix(std::string& word, std::span<const Change> changes, std::size_t least_measure) {
  const auto change =
      std::ranges::find_if(changes, [&](const Change& one) { return word.ends_with(one.first); });
  if (change == changes.end() || measure(less(word, change->first.size())) < least_measure) return;
  word.replace(word.size() - change->first.size(), change->first.size(), change->second);
}

void strip_participle(std::string& word) {
  if (word.ends_with("ied")) {
    word.resize(word.size() - (word.size() == 4 ? 1 : 2));
    return;
  }
  if (word.ends_with("eed")) {
    if (measure(less(word, 3)) > 0) word.pop_back();
    return;
  }
  const std::size_t length = word.ends_with("ing") ? 3 : 2;
  if ((length == 2 && !word.ends_with("ed")) || !contains(shape_of(less(word, length)), "v"))
    return;
  word.resize(word.size() - length);
  const bool ends_double =
      word.size() > 1 && word.back() == word[word.size() - 2] && shape_of(word).ends_with('c');
  if (ends_double) {
    if (!contains("lsz", word.substr(word.size() - 1))) word.pop_back();
  } else if (word.ends_with("at") || word.ends_with("bl") || word.ends_with("iz") ||
             (measure(word) == 1 && ends_short(word))) {
    word += 'e';
  }
}

void shorten_double_suffix(std::string& word) {
  if (word.ends_with("alli") && measure(less(word, 4)) > 0) word.resize(word.size() - 2);
  if (word.ends_with("logi") && measure(less(word, 3)) > 0) {
    word.pop_back();
  } else {
    replace_suffix(word, kDoubleSuffixes, 1);
  }
}

void strip_ending(std::string& word) {
  const auto* const ending =
      std::ranges::find_if(kEndings, [&](std::string_view one) { return word.ends_with(one); });
  if (ending == kEndings.end()) return;
  const std::string_view stem = less(word, ending->size());
  if (measure(stem) > 1 && (*ending != "ion" || stem.ends_with('s') || stem.ends_with('t')))
    word.resize(stem.size());
}

}  // namespace

std::string porter_stem(std::string word) {
  const auto* const irregular = std::ranges::find(kIrregular, word, &Change::first);
  if (irregular != kIrregular.end()) return std::string(irregular->second);
  if (word.size() <= 2) return word;
  if (word.size() == 4 && word.ends_with("ies")) {
    word.pop_back();
  } else {
    replace_suffix(word, kPlurals, 0);
  }
  strip_participle(word);
  if (word.size() > 2 && word.ends_with('y') && shape_of(less(word, 1)).ends_with('c'))
    word.back() = 'i';
  shorten_double_suffix(word);
  replace_suffix(word, kDerivations, 1);
  strip_ending(word);
  if (word.ends_with('e')) {
    const std::size_t size = measure(less(word, 1));
    if (size > 1 || (size == 1 && !ends_short(less(word, 1)))) word.pop_back();
  }
  if (word.ends_with("ll") && measure(less(word, 1)) > 1) word.pop_back();
  return word;
}

}  // namespace kgprobe
