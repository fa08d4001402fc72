#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Splits an answer into the words, numbers and symbols by which it is compared with another.
namespace kgprobe {

struct AnswerWord {
  enum class Kind { kPlain, kNumber, kSymbol };
  /// From the closest to the widest.
  enum class Gap { kNone, kHyphen, kSpace, kClause, kSentence, kLine };

  std::string text;  ///< In lower case and without accents. Equal numbers have the same text.
  Kind kind = Kind::kPlain;
  Gap gap = Gap::kSpace;  ///< Before it.
  std::string marks{};    ///< The punctuation in that gap.
  bool is_capitalised = false;
  bool is_asked = false;  ///< Whether a question mark ends its sentence.
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct AnswerWords {
  /// Leaves out Markdown's and LaTeX's decoration.
  explicit AnswerWords(std::string_view text);

  /// As it was written, from one word up to another.
  std::string_view written(std::size_t first, std::size_t last) const;

  std::string source;
  std::vector<AnswerWord> words;
};

constexpr std::string_view kMonths =
    "january february march april may june july august september october november december";

/// Whether the word is among those, which spaces separate.
bool is_among(std::string_view word, std::string_view list);
bool has_word(std::span<const AnswerWord> words, std::string_view list);
std::span<const AnswerWord> without_article(std::span<const AnswerWord> words);
/// The same for all answers that are written alike.
std::string spelling_of(std::span<const AnswerWord> words);

}  // namespace kgprobe
