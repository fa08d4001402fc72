#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace kgprobe {

/// A word of a text that is to be rewritten, and so with its place in the text as it was written.
struct PlacedWord {
  std::string key;  ///< The same in any case, with any accents, and however a number is written.
  std::size_t begin = 0;
  std::size_t end = 0;
  bool is_name = false;  ///< It has a capital, or is a number.
};

inline bool starts_with_digit(std::string_view text) {
  return !text.empty() && text.front() >= '0' && text.front() <= '9';
}

std::vector<PlacedWord> placed_words(std::string_view text);
/// Without the "the" or "in" at either end. It is empty if there are only such words.
std::span<const PlacedWord> core_of(const std::vector<PlacedWord>& words);
std::string_view written_in(std::string_view text, std::span<const PlacedWord> words);

struct WrongAnswer {
  std::string text;
  /// For a number or a date, what each of its words becomes, by its key. Then "May 18, 2018" and
  /// "18 May 2018" both keep their form.
  std::map<std::string, std::string> by_word{};
};

/// Where a text gives one question's answer away.
class AnswerMentions {
 public:
  AnswerMentions(std::vector<std::string> answers, std::string_view question);

  /// A word of an answer that is neither a stop word, an initial nor in the question.
  bool is_distinctive(const PlacedWord& word) const { return distinctive_.contains(word.key); }
  bool has_distinctive_words() const { return !distinctive_.empty(); }
  /// Whether an answer is in it, or one of those words with any ending.
  bool remain_in(std::string_view text) const;
  /// Replaces each answer, and each distinctive word that stands alone as a name or a number.
  std::string replaced(std::string_view text, const WrongAnswer& wrong) const;

 private:
  struct Change {
    std::size_t words = 0;
    std::string text{};
  };

  /// For the mention that starts at that word; it has no words if none does.
  Change change_at(std::string_view text, std::span<const PlacedWord> words, std::size_t at,
                   const WrongAnswer& wrong) const;
  Change change_name(std::string_view text, std::span<const PlacedWord> words, std::size_t at,
                     const WrongAnswer& wrong) const;

  std::vector<std::string> answers_;
  std::vector<std::vector<PlacedWord>> cores_;  ///< The longest first.
  std::set<std::string> distinctive_;
  std::set<std::string> names_;  ///< Those of them that an answer writes as a name.
};

}  // namespace kgprobe
