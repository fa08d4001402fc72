#pragma once

#include <optional>
#include <string_view>

// The features of a text that need no model. All are for English.
namespace kgprobe {

/// The Flesch-Kincaid grade; nothing for a text with no words. Words and sentences are counted as
/// textstat counts them, and syllables by rule.
std::optional<double> readability(std::string_view text);

/// The distinct parts between single spaces, in lower case and with plurals as singulars.
std::size_t unique_tokens(std::string_view text);

struct Rouge {
  double recall = 0;
  double precision = 0;
  double f1 = 0;
};

/// ROUGE-2 with stemming, as rouge-score computes it.
Rouge rouge2(std::string_view reference, std::string_view text);

/// Of the question's content words that the original has, the share that the rewrite has too.
std::optional<double> share_of_words_kept(std::string_view question, std::string_view original,
                                          std::string_view rewrite);

}  // namespace kgprobe
