#include "graph/grounder.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/strings.h"
#include "graph/lexicon.h"
#include "kgprobe/base/hash.h"

// Concepts are handled by their spelling, in lower case with spaces, and become terms at the end.
namespace kgprobe {
namespace {

using WordSpan = std::span<const std::string_view>;

constexpr std::size_t kMaxPatternWords = 4;
constexpr std::size_t kConceptsPerMention = 3;

std::string spelling_of(std::string_view text) {
  std::string spelling =
      replace_all(lower(composed(text, Composition::kCompatible)), "\u2019", "'");
  std::ranges::replace(spelling, '_', ' ');
  return spelling;
}

bool is_blacklisted(std::string_view spelling) {
  constexpr auto kBlacklist = std::to_array<std::string_view>(
      {kPronounLemma, "actually", "likely", "possibly", "want", "make", "my", "someone",
       "sometimes people", "sometimes", "would", "want to", "one", "something", "everybody",
       "somebody", "could", "could be"});
  return std::ranges::count(kBlacklist, spelling) > 0;
}

std::string lemmas_of(WordSpan words) {
  std::string lemmas;
  for (const std::string_view word : words)
    lemmas.append(lemmas.empty() ? "" : " ").append(lemma_of(word));
  return lemmas;
}

bool gets_pattern(WordSpan words) {
  constexpr auto kPronouns =
      std::to_array<std::string_view>({"my", "you", "it", "its", "your", "i", "he", "she", "his",
                                       "her", "they", "them", "their", "our", "we"});
  if (words.empty() || words.size() > kMaxPatternWords) return false;
  const auto is_an_end = [&](auto word) { return word == words.front() || word == words.back(); };
  const auto has_content = [](std::string_view word) {
    const std::string lemma = lemma_of(word);
    return !is_stop_word(word) && !is_stop_word(lemma) && !is_blacklisted(lemma);
  };
  return std::ranges::none_of(kPronouns, is_an_end) && std::ranges::any_of(words, has_content);
}

// `group` holds the concepts that match one span of the text.
void emit_shortest(const std::set<std::string>& group, WordSpan span,
                   std::set<std::string>& found) {
  // The sort is stable, so ties go by the alphabet.
  std::vector<std::string> shortest(group.begin(), group.end());
  std::ranges::stable_sort(shortest, {}, character_count);
  shortest.resize(std::min(shortest.size(), kConceptsPerMention));
  for (const std::string& spelling : shortest) {
    if (is_blacklisted(spelling)) continue;
    const std::string lemmas = lemmas_of(split_words(spelling));
    found.insert(std::ranges::count(shortest, lemmas) > 0 ? lemmas : spelling);
  }
  for (const std::string& spelling : group) {
    if (std::ranges::equal(split_words(spelling), span)) found.insert(spelling);
  }
}

template <typename Predicate>
std::set<std::string> pruned(const std::set<std::string>& spellings, Predicate is_unwanted) {
  const auto extends_another = [&](const std::string& spelling, std::string_view ending) {
    return spelling.ends_with(ending) &&
           spellings.contains(spelling.substr(0, spelling.size() - ending.size()));
  };
  std::set<std::string> kept = spellings;
  std::erase_if(kept, [&](const std::string& spelling) {
    return extends_another(spelling, "er") || extends_another(spelling, "e") ||
           is_unwanted(split(spelling, ' '));
  });
  return kept;
}

void keep_longest(std::vector<std::string>& terms) {
  const auto word_count = [](const auto& term) { return split(spelling_of(term), ' ').size(); };
  std::size_t most = 0;
  for (const std::string& term : terms) most = std::max(most, word_count(term));
  std::erase_if(terms, [&](const std::string& term) { return word_count(term) < most; });
}

auto lookup(const std::vector<std::pair<std::uint64_t, ConceptId>>& index, std::string_view key) {
  return std::ranges::equal_range(index, hash64(key), {},
                                  &std::pair<std::uint64_t, ConceptId>::first);
}

}  // namespace

bool has_pattern(std::string_view term) { return gets_pattern(split_words(spelling_of(term))); }

Grounder::Grounder(const Graph& graph) : graph_(&graph) {
  for (ConceptId id = 0; id < graph.concept_count(); ++id) {
    const std::string spelling = spelling_of(graph.term(id));
    by_spelling_.emplace_back(hash64(spelling), id);
    const auto words = split_words(spelling);
    if (gets_pattern(words)) by_lemmas_.emplace_back(hash64(lemmas_of(words)), id);
  }
  std::ranges::sort(by_spelling_);
  std::ranges::sort(by_lemmas_);
}

Grounder::Spellings Grounder::find_mentions(std::string_view text, std::string_view except) const {
  const auto words = split_words(text);
  const auto excepted = split_words(except);
  Spellings found;
  for (std::size_t start = 0; start < words.size(); ++start) {
    for (std::size_t size = 1; size <= std::min(kMaxPatternWords, words.size() - start); ++size) {
      const WordSpan span = WordSpan(words).subspan(start, size);
      if (std::ranges::equal(span, excepted)) continue;
      const std::string lemmas = lemmas_of(span);
      Spellings group;
      for (const auto& match : lookup(by_lemmas_, lemmas)) {
        group.insert(spelling_of(graph_->term(match.second)));
        if (size == 1) group.insert(lemmas);
      }
      emit_shortest(group, span, found);
    }
  }
  return found;
}

// QA-GNN's "hard grounding", for a text in which no pattern matches.
Grounder::Spellings Grounder::find_single_words(std::string_view text) const {
  Spellings found;
  for (const std::string_view word : split_words(text)) found.insert(lemma_of(word));
  if (!contains(trim(text), " ")) found.emplace(trim(text));
  std::erase_if(found, [&](const auto& word) { return lookup(by_spelling_, word).empty(); });
  return found;
}

std::vector<std::string> Grounder::terms_spelt(const Spellings& spellings) const {
  std::vector<std::string> terms;
  for (const std::string& spelling : spellings) {
    for (const auto& match : lookup(by_spelling_, spelling)) {
      terms.emplace_back(graph_->term(match.second));
    }
  }
  std::ranges::sort(terms);
  return terms;
}

Grounding Grounder::ground(std::string_view statement, std::string_view choice,
                           AnswerConcepts rule) const {
  const std::string statement_text = spelling_of(statement);
  const std::string choice_text = spelling_of(choice);
  Spellings answer = find_mentions(choice_text, "");
  Spellings question = find_mentions(statement_text, choice_text);
  const auto is_in_answer = [&](const std::string& spelling) { return answer.contains(spelling); };
  std::erase_if(question, is_in_answer);
  if (question.empty()) question = find_single_words(statement_text);
  if (answer.empty()) answer = find_single_words(choice_text);

  question =
      pruned(question, [](WordSpan words) { return std::ranges::any_of(words, is_stop_word); });
  answer = pruned(answer, [](WordSpan words) { return std::ranges::all_of(words, is_stop_word); });
  std::erase_if(question, is_in_answer);

  Grounding grounding{.question = terms_spelt(question), .answer = terms_spelt(answer)};
  if (rule == AnswerConcepts::kLongest) keep_longest(grounding.answer);
  return grounding;
}

}  // namespace kgprobe
