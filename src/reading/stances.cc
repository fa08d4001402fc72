#include <algorithm>

#include "base/strings.h"
#include "graph/lexicon.h"
#include "reading/mentions.h"

namespace kgprobe {
namespace {

using Stance = Mention::Stance;

constexpr std::string_view kKindsOfName =
    "ocean river sea island islands mountains desert language dynasty empire";
constexpr std::string_view kVerdictsAgainst = "wrong incorrect false mistaken untrue unlikely";

bool is_number(const AnswerWord& word) { return word.kind == AnswerWord::Kind::kNumber; }

// Whether it could be the other half of a compound, as "dioxide" is after "carbon".
bool may_be_noun(const Utterance& said, std::size_t at) {
  const AnswerWord& word = said[at];
  return word.kind == AnswerWord::Kind::kPlain && !is_broad_stop_word(word.text) &&
         !said.is_of_question(at) && !said.is(at, kKindsOfName) && !said.is(at, kNegations) &&
         !said.is(at, "answer option choice correct yes") && !word.text.ends_with("ly") &&
         !word.text.ends_with("ed") && !word.text.ends_with("ing");
}

bool runs_on(const Utterance& said, const Mention& mention) {
  const AnswerWord& last = said[mention.end - 1];
  const AnswerWord& next = said[mention.end];
  if (next.gap > AnswerWord::Gap::kSpace)
    return is_number(last) && is_number(next) && next.begin == last.end + 1 && next.marks == ",";
  if (next.kind == AnswerWord::Kind::kSymbol)
    return next.text != "=" && !(next.text == "%" && said.is_of_question(mention.end));
  // "X's novel" is by X, but "X's son" is someone else.
  if (next.text == "s" && next.gap == AnswerWord::Gap::kNone)
    return may_be_noun(said, mention.end + 1) && !said.starts_clause(mention.end + 1) &&
           !said.is(mention.end + 1, "novel novels book work works painting theory");
  if (next.gap == AnswerWord::Gap::kNone) return next.text != "degrees";
  if (next.gap == AnswerWord::Gap::kHyphen && !is_number(last)) return true;
  if (is_number(last)) return is_number(next) || said.is(mention.end, "bc bce");
  if (is_number(next)) return said.starts_clause(mention.end + 1);
  if (!may_be_noun(said, mention.end)) return false;
  if (last.is_capitalised && next.is_capitalised) return true;
  const bool is_name = mention.size() > 1 && last.is_capitalised && last.text.size() > 1;
  return !is_name && (said.starts_clause(mention.end + 1) || said.is(mention.end + 1, kCopulas));
}

bool is_qualified(const Utterance& said, const Mention& mention) {
  const AnswerWord& first = said[mention.begin];
  const std::size_t at = mention.begin - 1;
  if (first.gap > AnswerWord::Gap::kSpace)
    return is_number(first) && is_number(said[at]) && first.marks == "," &&
           said.starts_clause(at) && said.starts_clause(mention.end);
  if (said[at].kind == AnswerWord::Kind::kSymbol) return !said.is(at, "= $");
  if (first.gap < AnswerWord::Gap::kSpace || said.is(at, kModifiers)) return true;
  if (is_number(first)) {
    return said.is(at, "over under above below before after least between") ||
           (said.is(at, "to") && is_number(said[at - 1]));
  }
  if (!may_be_noun(said, at)) return false;
  if (first.text.size() == 1) return said[at].is_capitalised;
  return !first.is_capitalised && !said[at].text.ends_with('s') &&
         (said.starts_clause(at) || said.is(at - 1, "a an the") || said.is(at - 1, kCopulas));
}

// "X is wrong", "X is not the answer", "X, but that is false".
bool is_called_wrong(const Utterance& said, std::size_t end) {
  std::size_t at = end;
  if (said.is(at, "but")) ++at;
  if (said.is(at, "that this which it they")) ++at;
  const std::size_t verb = at;
  bool is_negated = false;
  for (; at < verb + 5 && (said.is(at, kCopulas) || said.is(at, kNegations) ||
                           said.is(at, "would must can also the a an clearly definitely"));
       ++at) {
    is_negated |= said.is(at, kNegations);
  }
  if (said.is(at, kVerdictsAgainst))
    return !is_negated && (at > verb || said.starts_clause(at + 1));
  return is_negated && said.is(at, "correct right true answer it");
}

bool is_denied(const Utterance& said, const Mention& mention) {
  const std::size_t before = said.before(mention.begin);
  const bool follows_not =
      said.is(before, kNegations) && before >= said.clause(mention.begin).begin;
  // "No, that is not true" agrees with itself.
  return follows_not ||
         (!said.is(mention.end - 1, "no false") && is_called_wrong(said, mention.end));
}

// "Many say X, but it is Y."
bool is_corrected(const Utterance& said, const Mention& mention) {
  const std::size_t next = said.clause(mention.end - 1).end;
  if (!said.is(next, "but however")) return false;
  const AnswerWord::Kind kind = said[mention.begin].kind;
  for (std::size_t at = next + 1; at < next + 5; ++at) {
    if (said.is(at, "actually fact really") ||
        (said.is(at - 1, kCopulas) && said.is_new(said.past_lead_in(at), kind)))
      return true;
  }
  return false;
}

bool is_in_passing(const Utterance& said, const Mention& mention) {
  if (said[mention.begin].is_asked || said.is_negated(mention.begin)) return true;
  if (said.is(mention.begin, "yes no maybe")) return false;
  if (said.is(said.before(mention.begin), "like near beside resembles than")) return true;
  if (said.is(mention.end, kCopulas) &&
      said.is(said.past_lead_in(mention.end + 1), "too bad poor unsuitable irrelevant"))
    return true;
  const WordRange clause = said.clause(mention.end - 1);
  const auto is_not = [&](std::size_t at) { return clause.holds(at) && said.is(at, kNegations); };
  if (!said.asks_for_exception())
    return is_not(mention.end) || is_not(mention.end + 1) || is_corrected(said, mention);
  // "Iron is a metal" does not answer "Which is not a metal?".
  constexpr std::size_t kReach = 12;
  for (std::size_t at = mention.begin - std::min(mention.begin, kReach); at < mention.end + kReach;
       ++at) {
    if (is_not(at)) return false;
  }
  return said.echo(mention.begin) >= 0.5;
}

// "Paris and Lyon", but not "Pierre and Marie Curie".
bool is_beside_another_name(const Utterance& said, const Mention& mention) {
  constexpr std::size_t kLongestName = 3;
  constexpr auto kName = AnswerWord::Kind::kPlain;
  const WordRange clause = said.clause(mention.end - 1);
  if (said.is(mention.end, "and") && said.is_new(mention.end + 1, kName)) {
    return clause.end <= mention.end + 1 + kLongestName && said[clause.end - 1].is_capitalised &&
           said[clause.end - 1].text != said[mention.end - 1].text;
  }
  if (said.is(mention.begin - 1, "and") && said.is_new(mention.begin - 2, kName))
    return clause.end == mention.end &&
           (mention.size() == 1 || said.is_new(mention.begin - 3, kName)) &&
           said[mention.begin - 2].text != said[mention.end - 1].text;
  // A place may have a region and a country after it, but no more.
  std::size_t items = 0;
  for (std::size_t at = clause.end;
       items < 3 && said.is_new(at, kName) && said[at].marks == "," && said.clause(at).size() <= 2;
       at = said.clause(at).end)
    ++items;
  return items == 3;
}

// "Tin, iron, and lead".
bool is_in_list(const Utterance& said, const Mention& mention) {
  const auto is_item = [&](std::size_t at) {
    return at > 0 && at < said.size() && said[at].marks == "," && said.clause(at).size() <= 3;
  };
  if (!said.starts_clause(mention.end)) return false;
  const std::size_t own = said.clause(mention.begin).begin;
  if (is_item(own) && said.is(own, "and or")) return said.clause(own - 1).size() <= 2;
  std::size_t at = mention.end;
  for (std::size_t items = is_item(own) ? 1 : 0; items < 5 && is_item(at); ++items) {
    if (said.is(at, "and or")) return items > 0;
    at = said.clause(at).end;
  }
  return false;
}

// "100 degrees Celsius, or 212 Fahrenheit".
bool is_conversion(const Utterance& said, const Mention& first, const Mention& second) {
  const std::size_t unit = second.begin - 2;
  return is_number(said[first.begin]) && is_number(said[second.begin]) && said.is(unit + 1, "or") &&
         unit >= first.end && unit < first.end + 2 && !said.starts_clause(second.end) &&
         !is_number(said[unit]) && said[unit].text != said[second.end].text &&
         said[unit].text != said[second.end + 1].text;
}

// "X or Y", "X, Y or Z", and among options also "X and Y".
bool is_one_of_several(const Utterance& said, const Mention& mention, bool is_open) {
  const std::size_t before = said.before(mention.begin);
  const std::size_t next = mention.end;
  const bool goes_on = said[next].gap < AnswerWord::Gap::kSentence;
  if (said.is(before, "or either versus vs") || said.is(next, "or versus vs")) return true;
  const std::size_t doubt = next + (said.is(next, "but") ? 1 : 0);
  if (goes_on && said.is(doubt, "maybe perhaps possibly") && !said.starts_clause(doubt + 1))
    return true;
  if (said.is(said.clause(mention.begin).begin, "or") ||
      (said.is(next, "as") && said.is(next + 1, "well")))
    return true;
  if (goes_on && is_number(said[next - 1]) &&
      (said.is(next + 1, "or") || (said.is(next, "to and") && is_number(said[next + 1]))))
    return true;
  if (contains(said[next].marks, ",") && said.is(said.past_lead_in(next) + 1, "or")) return true;
  if (said[next].marks == "," && is_number(said[next]) && is_number(said[next - 1]) &&
      (said.starts_clause(next + 1) || said.is(next + 1, "and or")))
    return true;
  if (is_in_list(said, mention)) return true;
  const bool is_bare_pair = said.size() == mention.size() + 2 && !said[0].is_capitalised &&
                            ((said.is(next, "and") && may_be_noun(said, next + 1)) ||
                             (said.is(before, "and") && may_be_noun(said, 0)));
  if (is_open) return is_bare_pair || is_beside_another_name(said, mention);
  return goes_on && said.is(next, "and") && said.starts_clause(said.past_lead_in(next + 1) + 1);
}

Stance stance_of(const Utterance& said, const Mention& mention, bool is_open) {
  if (is_denied(said, mention)) return Stance::kDenied;
  if (mention.stance != Stance::kStated) return mention.stance;
  if (said.polarity(mention).has_value()) return Stance::kStated;
  const bool is_polar = mention.size() == 1 && said.is(mention.begin, "yes no maybe");
  const bool has_slash = said.is(mention.end, "/") || said.is(mention.begin - 1, "/");
  if (has_slash ||
      (!mention.is_label && !is_polar && (runs_on(said, mention) || is_qualified(said, mention))))
    return Stance::kNearMiss;
  if (is_in_passing(said, mention)) return Stance::kPassing;
  return is_one_of_several(said, mention, is_open) ? Stance::kHedged : Stance::kStated;
}

}  // namespace

void weigh_mentions(const Utterance& said, std::vector<Mention>& mentions, bool is_open) {
  for (Mention& one : mentions) one.stance = stance_of(said, one, is_open);
  for (std::size_t i = 1; i < mentions.size(); ++i) {
    Mention& first = mentions[i - 1];
    Mention& second = mentions[i];
    const std::size_t before = said.before(second.begin);
    const bool is_linked = before == first.end && said.is(before, "and or");
    // "X, Y", or "X (Option 2)" where that is another's number.
    const bool is_listed = before + 1 == first.end &&
                           said[first.end].gap < AnswerWord::Gap::kSentence &&
                           (second.is_label || contains(said[first.end].marks, ",")) &&
                           (said.starts_clause(second.end) || said.is(second.end, "and or"));
    const bool is_stacked = !second.is_label && before + 1 == first.end &&
                            stands_alone(said, second) &&
                            said[first.end].gap == AnswerWord::Gap::kLine &&
                            said[second.end].gap == AnswerWord::Gap::kLine;
    const bool is_conditional = said.is(first.end, "if") && (said.is(second.end, "if otherwise") ||
                                                             said.is(before, "otherwise else"));
    if (first.option == second.option) {
      // "0.5, or 1/2" says one thing twice.
      if (is_linked && first.stance == Stance::kHedged && !said.is(second.end, "or"))
        first.stance = Stance::kStated;
    } else if (is_conversion(said, first, second)) {
      second.stance = Stance::kPassing;
    } else if (is_conditional || ((is_linked || is_listed || is_stacked) &&
                                  std::max(first.stance, second.stance) <= Stance::kHedged)) {
      first.stance = second.stance = Stance::kHedged;
    }
  }
}

}  // namespace kgprobe
