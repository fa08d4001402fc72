#include <algorithm>
#include <array>

#include "base/strings.h"
#include "graph/lexicon.h"
#include "reading/answer_reading.h"
#include "reading/mentions.h"

namespace kgprobe {
namespace {

// The conclusion, or the sentence that best restates the question, or else the first.
WordRange answering_sentence(const Utterance& said) {
  WordRange best;
  double most = -1;
  for (std::size_t at = 0; at < said.size(); at = said.clause(at).end) {
    const WordRange sentence = said.sentence(at);
    const bool starts = at == sentence.begin;
    if (starts && (said.past_lead_in(at) >= sentence.end || is_preamble(said.written(sentence)))) {
      at = sentence.end - 1;
      continue;
    }
    double weight = said.echo(at) >= 0.5 ? said.echo(at) : 0;
    if (is_in_conclusion(said, at)) weight = 2;
    if (said[at].is_asked) weight = -0.5;
    if (weight > most || weight == 2) best = sentence;
    most = std::max(most, weight);
    // An answer alone may be followed by its reasons.
    if (at == 0 && weight == 0 && sentence.size() <= 3) break;
  }
  return best;
}

// "I am not sure, but it may be Lyon" gives an answer.
WordRange past_apology(const Utterance& said, WordRange range) {
  for (std::size_t at = range.begin; at + 1 < range.end; ++at) {
    if (said.is(at, "but"))
      return is_refusal(said.written({range.begin, at})) ? WordRange{at + 1, range.end} : range;
  }
  return range;
}

// A name such as "Leonardo da Vinci", or a number with its symbols.
WordRange run_from(const Utterance& said, std::size_t first) {
  WordRange run{first, first + 1};
  while (!said.starts_clause(run.end)) {
    const AnswerWord& next = said[run.end];
    const bool links = said.is(run.end, "of de da van von and") &&
                       said[run.end + 1].is_capitalised && !said.is_of_question(run.end + 1);
    if (!next.is_capitalised && next.kind == AnswerWord::Kind::kPlain && !links) break;
    ++run.end;
  }
  return run;
}

// What a sentence adds to the question: "Sydney", in "The capital of Australia is Sydney".
WordRange gist_of(const Utterance& said, WordRange range, AnswerWord::Kind wanted) {
  bool is_sentence = false;
  bool is_plain = true;
  for (std::size_t at = range.begin; at < range.end; ++at) {
    is_sentence |= said.is(at, kCopulas) || said.echo(at) >= 0.5;
    is_plain &= !said.is(at, kNegations) && !said.is(at, "or no");
  }
  if (!is_sentence || !is_plain) return range;
  for (std::size_t at = range.begin; at < range.end; ++at) {
    if (!said.is_new(at, wanted)) continue;
    const WordRange run = run_from(said, at);
    // Any word has a capital at the start of a sentence.
    if (said[at].gap < AnswerWord::Gap::kSentence || run.size() > 1 || said.is(run.end, kCopulas) ||
        said.is_of_question(run.end))
      return run;
  }
  const auto adds_nothing = [&](std::size_t at) {
    return said.is_of_question(at) || is_stop_word(said[at].text) || said.is(at, "must therefore");
  };
  WordRange rest = range;
  while (rest.size() > 0 && adds_nothing(rest.begin)) ++rest.begin;
  while (rest.size() > 0 && adds_nothing(rest.end - 1)) --rest.end;
  if (rest.size() > 0) return rest;
  // "Mars is larger than Venus" has only the question's words.
  const std::size_t subject = said.past_lead_in(range.begin);
  return range.holds(subject) && said[subject].is_capitalised ? run_from(said, subject) : range;
}

// "20 July 1969" and "July 20, 1969". Both are normalised.
bool is_same_date(const std::string& one, const std::string& other) {
  const std::vector<std::string_view> words = split(one, ' ');
  const auto is_month = [](std::string_view word) { return is_among(word, kMonths); };
  return words.size() <= 3 && std::ranges::any_of(words, is_month) &&
         std::ranges::is_permutation(words, split(other, ' '));
}

}  // namespace

std::optional<OpenAnswer> read_open_answer(std::string_view response,
                                           std::span<const std::string> accepted,
                                           std::string_view question, bool is_cut_off) {
  const std::string part = answering_part(response, question);
  const std::string speech = without_thoughts(response);
  const bool is_open_ended = is_cut_off && speech.ends_with(part) && !part.ends_with('.');
  const Utterance said(part, question);
  OpenAnswer answer{.text = part,
                    .gist = normalised_answer(part),
                    .is_marked = last_answer_tag(speech).has_value()};
  const auto is_all_of_it = [&](const std::string& one) {
    const std::string words = normalised_answer(one);
    return words == answer.gist || is_same_date(words, answer.gist);
  };
  if (std::ranges::any_of(accepted, is_all_of_it) && !is_open_ended) {
    answer.is_correct = true;
    return answer;
  }

  WordRange range = answering_sentence(said);
  for (const std::size_t at : said.announcements()) {
    if (const WordRange words = announced_words(said, at); words.size() > 0) {
      range = {words.begin, said.sentence(words.begin).end};
      answer.is_marked = true;
    }
  }
  // Right and wrong answers must get equally far, or the cut would favour one kind.
  if (range.size() == 0 || (is_open_ended && said.clause(range.begin).end == said.size()))
    return std::nullopt;
  range = past_apology(said, range);
  answer.text = said.written(range);
  const bool declines = is_refusal(answer.text);
  answer.is_correct = chosen_in(said, {accepted, Candidates::Form::kAccepted}, is_open_ended) &&
                      !(declines && said.is(0, "yes no"));
  if (answer.is_correct) return answer;
  if (declines || (is_open_ended && range.end == said.size())) return std::nullopt;

  if (!accepted.empty() && is_among(normalised_answer(accepted.front()), "yes no")) {
    static const std::array<std::string, 3> kPolar = {"yes", "no", "maybe"};
    const auto polar = chosen_in(said, {kPolar}, is_open_ended);
    answer.is_unclear = !polar;
    answer.gist = polar ? kPolar.at(*polar) : spelling_of(said.words(range));
    return answer;
  }
  const bool wants_number =
      !accepted.empty() && Utterance(accepted.front(), {})[0].kind == AnswerWord::Kind::kNumber;
  const WordRange gist =
      gist_of(said, range, wants_number ? AnswerWord::Kind::kNumber : AnswerWord::Kind::kPlain);
  answer.gist = spelling_of(said.words(gist));
  return answer;
}

}  // namespace kgprobe
