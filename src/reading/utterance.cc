#include "reading/utterance.h"

#include <algorithm>

#include "base/strings.h"
#include "graph/lexicon.h"

namespace kgprobe {
namespace {

constexpr std::string_view kConjunctions =
    "but because since although though while whereas so however therefore thus hence which";
constexpr std::string_view kExclusions =
    "no neither nor none than unlike except instead without wrong incorrect eliminate eliminating "
    "exclude excluding unlikely doubt unsure whether if";
constexpr std::string_view kLeadIns =
    "a an the most likely probably clearly definitely certainly obviously indeed simply actually "
    "therefore thus hence then of course";
constexpr std::string_view kPraise = "correct right best final my likely appropriate accurate";
constexpr std::size_t kLongestLeadIn = 6;

bool is_content_word(const AnswerWord& word) {
  return word.kind != AnswerWord::Kind::kSymbol && !is_stop_word(word.text) &&
         !is_among(word.text, "many much following");
}

}  // namespace

Utterance::Utterance(std::string_view text, std::string_view question)
    : text_(text), places_(size()) {
  const AnswerWords asked(question);
  const bool is_polar =
      !asked.words.empty() &&
      is_among(asked.words.front().text, "is are was were do does did can has have will");
  for (const AnswerWord& word : asked.words) {
    if (is_content_word(word)) question_words_.insert(lemma_of(word.text));
    if (is_content_word(word) && is_polar) polar_question_.push_back(lemma_of(word.text));
    asks_for_person_ |= word.text == "whom" || (word.text == "who" && word.begin == 0);
    asks_for_exception_ |= is_among(word.text, kNegations) || word.text == "except";
  }
  WordRange sentence;
  WordRange clause;
  for (std::size_t at = 1; at <= size(); ++at) {
    const AnswerWord::Gap gap = (*this)[at].gap;
    if (gap >= AnswerWord::Gap::kClause || is(at, kConjunctions)) {
      clause = {clause.end, at};
      add_clause(clause);
    }
    if (gap < AnswerWord::Gap::kSentence) continue;
    sentence = {sentence.end, at};
    for (std::size_t i = sentence.begin; i < at; ++i) places_[i].sentence = sentence;
  }
}

void Utterance::add_clause(WordRange range) {
  std::set<std::string> repeated;
  bool is_negated =
      contains((*this)[range.begin].marks, ":") &&
      (is(range.begin - 1, "not wrong incorrect") || is(range.begin - 2, "wrong incorrect"));
  for (std::size_t at = range.begin; at < range.end; ++at) {
    places_[at].clause = range;
    places_[at].is_negated = is_negated;
    if (is_of_question(at)) repeated.insert(lemma_of((*this)[at].text));
    const bool denies = (is(at, kNegations) && !asks_for_exception_) || is(at, kExclusions) ||
                        (is(at, "out") && is(at - 1, "rule rules ruling")) ||
                        (is(at, "but") && is(at - 1, "anything anywhere anyone all everything"));
    const bool assures =
        is(at + 1, "doubt only") || (is(at, "doubt") && is(at - 1, "no without a"));
    is_negated |= denies && !assures && !is_of_question(at);
  }
  const double echo = static_cast<double>(repeated.size()) /
                      static_cast<double>(std::max<std::size_t>(question_words_.size(), 1));
  for (std::size_t at = range.begin; at < range.end; ++at) places_[at].echo = echo;
}

const AnswerWord& Utterance::operator[](std::size_t at) const {
  static const AnswerWord kBlank{.text = "", .gap = AnswerWord::Gap::kLine};
  return at < size() ? text_.words[at] : kBlank;
}

bool Utterance::is_of_question(std::size_t at) const {
  return at < size() && question_words_.contains(lemma_of((*this)[at].text));
}

bool Utterance::is_new(std::size_t at, AnswerWord::Kind kind) const {
  const AnswerWord& word = (*this)[at];
  if (word.kind != kind || is_of_question(at)) return false;
  return kind == AnswerWord::Kind::kNumber || (word.is_capitalised && !is_stop_word(word.text) &&
                                               !is(at, kConjunctions) && !is(at, "answer option"));
}

std::optional<bool> Utterance::polarity(WordRange clause) const {
  if (polar_question_.empty() || asks_for_exception_ || (*this)[clause.begin].is_asked ||
      is(clause.begin, "is are was were do does did can has have will"))
    return std::nullopt;
  if (clause.size() == 1 && is(clause.begin, "true false")) return is(clause.begin, "true");
  std::vector<std::string> content;
  bool is_yes = true;
  for (std::size_t at = clause.begin; at < clause.end; ++at) {
    if (is(at, kExclusions) || is(at, "or some few only")) return std::nullopt;
    if (is(at, kNegations)) {
      is_yes = !is_yes;
    } else if (is_content_word((*this)[at]) && !is(at, kLeadIns)) {
      content.push_back(lemma_of((*this)[at].text));
    }
  }
  content.resize(polar_question_.size());
  return content == polar_question_ ? std::optional(is_yes) : std::nullopt;
}

// A letter or a number before ")" or "." marks an item of a list.
bool Utterance::leads_in(std::size_t at) const {
  const AnswerWord& next = (*this)[at + 1];
  const bool marks_item =
      (*this)[at].text.size() == 1 && next.gap != AnswerWord::Gap::kLine &&
      (next.marks.starts_with(')') ||
       (next.marks.starts_with('.') && (*this)[at].gap >= AnswerWord::Gap::kLine));
  // The prompt's own "Option N".
  const bool is_form =
      (is(at, "option") && is(at + 1, "n")) || (is(at, "n") && is(at - 1, "option"));
  return at + 1 < size() && (marks_item || is_form || is(at, kLeadIns));
}

std::size_t Utterance::before(std::size_t at) const {
  std::size_t word = at - 1;
  while (word < size() && at - word < kLongestLeadIn && leads_in(word) && !is(word, "of")) --word;
  return word;
}

std::size_t Utterance::past_lead_in(std::size_t at) const {
  std::size_t word = at;
  while (word - at < kLongestLeadIn && leads_in(word)) ++word;
  return word;
}

// 0 if none starts with this word.
std::size_t Utterance::end_of_announcement(std::size_t at) const {
  if ((*this)[at].is_asked || is_negated(at)) return 0;
  if (is(at, "choose pick select say") && is(at - 1, "i id ill would will")) return at + 1;
  if (is(at, "with") && is(at - 1, "go going") && is(at - 2, "i id ill im would will"))
    return at + 1;
  const bool is_noun = (is(at, "answer") && !is(at - 1, "to possible another other each your")) ||
                       (is(at, "option choice response") && is(at - 1, kPraise));
  if ((is_noun || is(at, "result conclusion verdict")) && contains((*this)[at + 1].marks, ":"))
    return at + 1;
  if (!is_noun) return 0;
  if (is(at + 1, "1") && contains((*this)[at + 2].marks, ":")) return at + 2;
  // "The answer to the question is", "the answer must be".
  const bool is_qualified = is(at + 1, "to for here would should must will seems has therefore");
  constexpr std::size_t kLongestQualifier = 30;
  const std::size_t end = std::min(sentence(at).end, at + (is_qualified ? kLongestQualifier : 2));
  for (std::size_t word = at + 1; word < end; ++word) {
    if (is(word, kCopulas) && !(*this)[word].is_asked) return is_negated(word) ? 0 : word + 1;
  }
  return 0;
}

std::vector<std::size_t> Utterance::announcements() const {
  std::vector<std::size_t> ends;
  for (std::size_t at = 0; at < size(); ++at) {
    if (const std::size_t end = end_of_announcement(at); end > 0 && end < size())
      ends.push_back(end);
  }
  return ends;
}

}  // namespace kgprobe
