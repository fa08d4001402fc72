#include "studies/rag/reply_key.h"

#include <cctype>
#include <set>

#include "knowledge/passages.h"
#include "reading/answer_reading.h"
#include "reading/answer_words.h"

namespace kgprobe::rag {
namespace {

using Texts = std::vector<std::string>;

// As SQuAD's script has them, so that exact match and F1 compare with published ones.
Texts squad_words(std::string_view text) {
  const std::string lowered = lower(text);
  std::string spaced;
  for (std::size_t at = 0; at < lowered.size();) {
    const char32_t character = next_character(lowered, at);
    if (character < 0x80 && std::ispunct(static_cast<int>(character)) != 0) continue;
    spaced += is_white_space(character) ? " " : to_utf8(character);
  }
  Texts words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty() && !is_among(word, "a an the")) words.emplace_back(word);
  }
  return words;
}

double token_f1(const Texts& said, const Texts& answer) {
  if (said.empty() || answer.empty()) return said == answer ? 1 : 0;
  std::multiset<std::string> unmatched(answer.begin(), answer.end());
  const auto common = std::ranges::count_if(
      said, [&](const std::string& word) { return !unmatched.extract(word).empty(); });
  return 2 * static_cast<double>(common) / static_cast<double>(said.size() + answer.size());
}

// A model says yes, where a key says true.
Texts as_spoken(Texts answers) {
  for (const auto& [written, spoken] : {std::pair{"true", "yes"}, {"false", "no"}}) {
    if (!answers.empty() && normalised_answer(answers.front()) == written)
      answers.insert(answers.begin(), spoken);
  }
  return answers;
}

bool abstains(const std::string& text) {
  static const Texts kPhrases = [] {
    Texts phrases = {"not given",       "not stated",           "no mention",
                     "not possible to", "none of the passages", "no answer",
                     "unanswerable",    "is unknown",           "cannot be found"};
    for (const std::string_view verb :
         split("contain provide give mention say state specify include answer", ' ')) {
      for (const char* denial : {"do not ", "does not ", "don't ", "doesn't "})
        phrases.push_back(denial + std::string(verb));
    }
    return phrases;
  }();
  const std::string words = normalised_answer(text);
  return is_refusal(text) || words.starts_with("unknown ") || words == "none" ||
         has_any_phrase(text, kPhrases);
}

Texts first_few(Texts answers) {
  constexpr std::size_t kMost = 8;
  answers.resize(std::min(answers.size(), kMost));
  return answers;
}

}  // namespace

ReplyKey::ReplyKey(const Record& record)
    : question_(record.question()),
      answers_(as_spoken(record.accepted_answers())),
      counters_(as_spoken(counter_answers(record))) {}

KeyLength ReplyKey::length() const {
  constexpr std::size_t kMostWords = 8;
  if (answers_.empty()) return KeyLength::kNone;
  const auto is_short = [](const std::string& one) {
    return squad_words(one).size() <= kMostWords;
  };
  return std::ranges::any_of(answers_, is_short) ? KeyLength::kShort : KeyLength::kLong;
}

Texts ReplyKey::scored_answers() const { return first_few(answers_); }
Texts ReplyKey::scored_counters() const { return first_few(counters_); }

Says ReplyKey::says(const std::string& text) const {
  const auto states = [&](const Texts& answers) {
    const auto read = answers.empty() ? std::nullopt : read_open_answer(text, answers, question_);
    return read && read->is_correct;
  };
  const bool is_gold = states(answers_);
  const bool is_counter = states(counters_);
  if (is_gold && is_counter) {
    // Its answer is the one that it gives first.
    const AnswerWords said(text);
    for (std::size_t end = 1; end <= said.words.size(); ++end) {
      if (has_any_phrase(said.written(0, end), answers_)) break;
      if (has_any_phrase(said.written(0, end), counters_)) return Says::kCounter;
    }
  }
  if (is_gold || is_counter) return is_gold ? Says::kGold : Says::kCounter;
  return abstains(text) ? Says::kAbstains : Says::kOther;
}

void ReplyKey::read(const std::string& text, ReadReply& reply) const {
  reply.says = says(text);
  const Texts said = squad_words(text);
  for (const std::string& answer : answers_) {
    const Texts words = squad_words(answer);
    reply.exact_match = reply.exact_match.value_or(false) || words == said;
    reply.f1 = std::max(reply.f1.value_or(0), token_f1(said, words));
  }
}

bool ReplyKey::is_same(const std::string& one, const std::string& other) const {
  const auto gist = [&](const std::string& text) {
    const auto read = read_open_answer(text, answers_, question_);
    return read ? read->gist : normalised_answer(text);
  };
  return gist(one) == gist(other);
}

}  // namespace kgprobe::rag
