#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kgprobe {

/// The lemma of every personal and possessive pronoun, as in spaCy 2.
constexpr std::string_view kPronounLemma = "-PRON-";

/// NLTK's English stop words. All words here are in lower case.
bool is_stop_word(std::string_view word);
/// The union of NLTK's, spaCy's, scikit-learn's and gensim's English stop words.
bool is_broad_stop_word(std::string_view word);

/// The word's most frequent lemma. There is no tagger, so context plays no part.
std::string lemma_of(std::string_view word);

/// Splits text into words, clitics ("n't", "'s") and single punctuation marks. Underscores count as
/// spaces. The views point into `text`.
std::vector<std::string_view> split_words(std::string_view text);

}  // namespace kgprobe
