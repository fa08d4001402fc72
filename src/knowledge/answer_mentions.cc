#include "knowledge/answer_mentions.h"

#include <algorithm>

#include "base/lists.h"
#include "base/strings.h"
#include "graph/lexicon.h"
#include "reading/answer_reading.h"
#include "text/regex.h"

namespace kgprobe {
namespace {

// "Austens" and "Austen", or "German" and "Germany".
bool is_form_of(const std::string& word, const std::string& other) {
  constexpr std::size_t kShortestStem = 4;
  constexpr std::size_t kLongestEnding = 3;
  if (word == other || word == other + 's') return true;
  if (starts_with_digit(other) || word[0] != other[0]) return false;
  const std::size_t stem =
      character_count(mended_utf8({word.begin(), std::ranges::mismatch(word, other).in1}));
  const std::size_t length = character_count(other);
  return stem >= std::max(kShortestStem, length - 1) &&
         character_count(word) <= length + kLongestEnding;
}

}  // namespace

std::vector<PlacedWord> placed_words(std::string_view text) {
  static const Regex kWord(
      R"re((?x) [0-9]++ (?:,[0-9]{3}(?![0-9]))*+ (?:\.[0-9]++)? (?:st|nd|rd|th)?
      | [\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]
      | (?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}])++ )re",
      /*is_literal=*/false);
  std::vector<PlacedWord> words;
  for (const Regex::Part& part : kWord.partition(text)) {
    if (!part.is_match) continue;
    const auto begin = static_cast<std::size_t>(part.text.data() - text.data());
    std::string key = normalised_answer(part.text);
    const bool is_number = starts_with_digit(key);
    words.push_back({std::move(key), begin, begin + part.text.size(),
                     is_number || lower(part.text) != part.text});
  }
  return words;
}

std::span<const PlacedWord> core_of(const std::vector<PlacedWord>& words) {
  std::span<const PlacedWord> core = words;
  while (!core.empty() && is_stop_word(core.front().key)) core = core.subspan(1);
  // "Vitamin D" and "Henry I" end in a name.
  while (!core.empty() && is_stop_word(core.back().key) && !core.back().is_name)
    core = core.first(core.size() - 1);
  return core;
}

std::string_view written_in(std::string_view text, std::span<const PlacedWord> words) {
  return words.empty() ? ""
                       : text.substr(words.front().begin, words.back().end - words.front().begin);
}

AnswerMentions::AnswerMentions(std::vector<std::string> answers, std::string_view question)
    : answers_(std::move(answers)) {
  // The "one" of "which one" does not give the number 1 away.
  const auto spelling = [](std::string_view text, const PlacedWord& word) {
    return std::pair(word.key, starts_with_digit(text.substr(word.begin)));
  };
  const auto asked = mapped(placed_words(question), std::bind_front(spelling, question));
  for (const std::string& answer : answers_) {
    const std::vector<PlacedWord> words = placed_words(answer);
    const std::span<const PlacedWord> core = core_of(words);
    if (!core.empty()) cores_.emplace_back(core.begin(), core.end());
    for (const PlacedWord& word : core) {
      const bool is_initial = word.key.size() == 1 && is_letter(word.key.front());
      if (is_initial || is_stop_word(word.key) ||
          std::ranges::count(asked, spelling(answer, word)) > 0)
        continue;
      distinctive_.insert(word.key);
      if (word.is_name) names_.insert(word.key);
    }
  }
  std::ranges::stable_sort(cores_, std::greater(), &std::vector<PlacedWord>::size);
}

bool AnswerMentions::remain_in(std::string_view text) const {
  const auto gives_away = [&](const PlacedWord& word) {
    return std::ranges::any_of(distinctive_, std::bind_front(is_form_of, word.key));
  };
  return std::ranges::any_of(placed_words(text), gives_away) || has_any_phrase(text, answers_);
}

// Within another name it takes one word, so that "George Austen" becomes "George Shelley".
AnswerMentions::Change AnswerMentions::change_name(std::string_view text,
                                                   std::span<const PlacedWord> words,
                                                   std::size_t at, const WrongAnswer& wrong) const {
  const auto follows_closely = [&](std::size_t i) {
    return i > 0 && i < words.size() && words[i].begin == words[i - 1].end + 1 &&
           text[words[i].begin - 1] == ' ';
  };
  std::size_t end = at;
  while (end < words.size() && words[end].is_name && names_.contains(words[end].key) &&
         !wrong.by_word.contains(words[end].key) && (end == at || follows_closely(end)))
    ++end;
  const std::vector<PlacedWord> own =
      end == at ? std::vector<PlacedWord>() : placed_words(wrong.text);
  if (own.empty()) return {};
  const auto is_name = [&](std::size_t i) {
    return words[i].is_name && !is_stop_word(words[i].key);
  };
  if (follows_closely(end) && is_name(end))
    return {end - at, std::string(written_in(wrong.text, {own.data(), 1}))};
  if (follows_closely(at) && is_name(at - 1))
    return {end - at, std::string(written_in(wrong.text, {&own.back(), 1}))};
  // "New" has a capital at the start of any sentence.
  const bool is_surname = std::ranges::any_of(
      cores_, [&](auto& core) { return core.back().key == words[end - 1].key; });
  return is_surname || follows_closely(at) ? Change{end - at, wrong.text} : Change();
}

AnswerMentions::Change AnswerMentions::change_at(std::string_view text,
                                                 std::span<const PlacedWord> words, std::size_t at,
                                                 const WrongAnswer& wrong) const {
  const auto is_unmapped = [&](const PlacedWord& word) {
    return is_distinctive(word) && !wrong.by_word.contains(word.key);
  };
  for (const std::vector<PlacedWord>& core : cores_) {
    if (at + core.size() > words.size() ||
        !std::ranges::equal(core, words.subspan(at, core.size()), {}, &PlacedWord::key,
                            &PlacedWord::key))
      continue;
    if (wrong.by_word.empty()) return {core.size(), wrong.text};
    // The "$" of "$100" stays where it is.
    if (std::ranges::any_of(core, is_unmapped))
      return {core.size(), std::string(written_in(wrong.text, placed_words(wrong.text)))};
  }
  const auto mapped = wrong.by_word.find(words[at].key);
  if (mapped == wrong.by_word.end()) return change_name(text, words, at, wrong);
  // The verb "may" is no month.
  return words[at].is_name || !names_.contains(words[at].key) ? Change{1, mapped->second}
                                                              : Change();
}

std::string AnswerMentions::replaced(std::string_view text, const WrongAnswer& wrong) const {
  const std::vector<PlacedWord> words = placed_words(text);
  std::string changed;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const Change change = change_at(text, words, at, wrong);
    if (change.words == 0) continue;
    const std::string_view was = written_in(text, {&words[at], 1});
    changed.append(text, copied, words[at].begin - copied);
    changed += lower(was) == was ? change.text : capitalise(change.text);
    at += change.words - 1;
    copied = words[at].end;
  }
  return changed.append(text, copied);
}

}  // namespace kgprobe
