#include <algorithm>

#include "graph/lexicon.h"
#include "reading/answer_reading.h"
#include "reading/mentions.h"

namespace kgprobe {
namespace {

// What one way of reading finds. If it is not decisive, the next way is tried.
struct Finding {
  bool is_decisive = false;
  const Mention* mention = nullptr;
};

class Chooser {
 public:
  Chooser(const Utterance& said, const Candidates& candidates)
      : said_(&said),
        is_open_(candidates.form == Candidates::Form::kAccepted),
        mentions_(find_mentions(said, candidates)) {
    weigh_mentions(said, mentions_, is_open_);
  }

  // From the plainest way to give an answer to the loosest.
  const Mention* choose() const {
    for (const auto way :
         {&Chooser::announced, &Chooser::leading, &Chooser::concluded, &Chooser::stated}) {
      const Finding finding = (this->*way)();
      if (!finding.is_decisive) continue;
      return finding.mention == nullptr || is_taken_back(*finding.mention) ? nullptr
                                                                           : finding.mention;
    }
    return nullptr;
  }

 private:
  static bool is_stated(const Mention& one) { return one.stance == Mention::Stance::kStated; }

  std::span<const Mention> within(WordRange range) const {
    return {std::ranges::lower_bound(mentions_, range.begin, {}, &Mention::begin),
            std::ranges::lower_bound(mentions_, range.end, {}, &Mention::begin)};
  }

  // Decisive if any is stated there.
  Finding only_one_in(WordRange range) const {
    const Mention* found = nullptr;
    for (const Mention& one : within(range)) {
      if (!is_stated(one)) continue;
      if (found != nullptr && found->option != one.option) return {true};
      if (found == nullptr) found = &one;
    }
    return {found != nullptr, found};
  }

  Finding announced_at(std::size_t at) const {
    constexpr std::size_t kLongestName = 4;
    const Utterance& said = *said_;
    const std::span<const Mention> first = within({at, said.past_lead_in(at) + 1});
    for (const Mention& one : first) {
      // It may only be the subject of a sentence: "Answer: The oven is hot, so the fridge."
      const bool is_subject = said.is(one.end, kCopulas) && !said.starts_clause(one.end);
      if (one.stance == Mention::Stance::kDenied || is_subject) return {};
      if (one.stance != Mention::Stance::kPassing) return {true, is_stated(one) ? &one : nullptr};
    }
    const WordRange words = announced_words(said, at);
    if (words.size() == 0) return {};
    const Mention* named = only_one_in(words).mention;
    if (is_open_ && named == nullptr && said.is_new(words.begin, AnswerWord::Kind::kPlain) &&
        within(said.sentence(words.begin)).empty() && said.sentence(words.begin).end == said.size())
      return {true};
    if (words.size() <= kLongestName) return {true, named};
    return {named != nullptr && said.echo(words.begin) >= 0.5 && !is_aside(*named, words), named};
  }

  // "X is the correct answer."
  bool is_called_right(const Mention& one) const {
    const Utterance& said = *said_;
    const std::size_t verb = one.end + (said.is(one.end, "would must") ? 1 : 0);
    return is_stated(one) && said.is(verb, kCopulas) &&
           said.is(said.past_lead_in(verb + 1), "correct right best answer my");
  }

  // A later announcement replaces another only as its correction.
  Finding announced() const {
    std::vector<std::pair<std::size_t, Finding>> findings;
    for (const std::size_t at : said_->announcements()) {
      if (const Finding one = announced_at(at); one.is_decisive) findings.emplace_back(at, one);
    }
    for (const Mention& one : mentions_) {
      if (is_called_right(one)) findings.emplace_back(one.begin, Finding{true, &one});
    }
    std::ranges::stable_sort(findings, {}, [](const auto& one) { return one.first; });
    Finding last;
    for (std::size_t previous = 0; const auto& [at, one] : findings) {
      const bool differs = last.mention != nullptr && one.mention != nullptr &&
                           last.mention->option != one.mention->option;
      if (differs && !has_word(said_->words({previous, at}),
                               "wait actually final correction but however so therefore"))
        return {true};
      last = one;
      previous = at;
    }
    return last;
  }

  // "Fridge, since an oven is hot", but not a list of the options.
  Finding leading() const {
    const std::span<const Mention> first = within({0, said_->past_lead_in(0) + 1});
    if (first.empty()) return {};
    const Mention& lead = first.back();
    const bool is_polar = said_->is(lead.begin, "yes no");
    if (!is_stated(lead) || !(is_polar || said_->starts_clause(lead.end))) return {};
    bool is_contradicted = false;
    for (const Mention& one : mentions_) {
      if (one.option == lead.option || one.stance == Mention::Stance::kPassing) continue;
      if (stands_alone(*said_, one)) return {};
      is_contradicted |= is_stated(one) && is_in_conclusion(*said_, one.begin);
    }
    return {true, is_contradicted ? nullptr : &lead};
  }

  Finding concluded() const {
    const Utterance& said = *said_;
    // "..., so the fridge."
    if (!mentions_.empty() && mentions_.back().end == said.size() &&
        said.is(said.clause(said.size() - 1).begin, "so therefore thus hence")) {
      if (const Finding one = only_one_in(said.clause(said.size() - 1)); one.mention != nullptr)
        return one;
    }
    for (std::size_t end = said.size(); end > 0; end = said.sentence(end - 1).begin) {
      const WordRange sentence = said.sentence(end - 1);
      if (!is_in_conclusion(said, sentence.begin)) continue;
      if (const Finding one = only_one_in(sentence); one.mention != nullptr) return one;
      // "So it was Y", where Y is no candidate.
      const bool names_another = !mentions_.empty() && within(sentence).empty() &&
                                 has_other_answer(sentence, mentions_.front());
      return {names_another};
    }
    return {};
  }

  // The only one that is stated, or the only one in a clause that restates the question.
  Finding stated() const {
    constexpr std::size_t kLongDiscussion = 60;
    const Mention* best = nullptr;
    const auto echo = [&](const Mention& one) { return said_->echo(one.begin); };
    for (const Mention& one : mentions_) {
      if (is_stated(one) && (best == nullptr || echo(one) > echo(*best))) best = &one;
    }
    if (best == nullptr) return {};
    if (declines_after(*best)) return {true};
    const bool has_rival = std::ranges::any_of(mentions_, [&](const Mention& one) {
      if (one.option == best->option) return false;
      // A long discussion that weighs several options must end by choosing one.
      if (!is_open_ && said_->size() > kLongDiscussion && one.stance != Mention::Stance::kDenied &&
          echo(*best) < 1)
        return true;
      // The last item of a list.
      if (one.stance == Mention::Stance::kHedged && one.end <= best->begin &&
          one.end + 1 >= best->begin && !best->is_label &&
          (*said_)[best->end].gap >= AnswerWord::Gap::kSentence && echo(*best) == 0 &&
          stands_alone(*said_, *best))
        return true;
      if (one.stance == Mention::Stance::kHedged)
        return one.end > said_->sentence(best->begin).begin;
      return is_stated(one) && (echo(*best) <= 0.5 || 2 * echo(one) > echo(*best));
    });
    return {true,
            has_rival || is_stray(*best) || is_aside(*best, {0, said_->size()}) ? nullptr : best};
  }

  // "Rome is in Italy. I do not know."
  bool declines_after(const Mention& mention) const {
    const Utterance& said = *said_;
    if (said.echo(mention.begin) >= 0.5) return false;
    for (std::size_t at = said.clause(mention.end - 1).end; at < said.size();
         at = said.clause(at).end) {
      if (is_refusal(said.written(said.clause(at))) && within({at, said.size()}).empty())
        return true;
    }
    return false;
  }

  // A name or a number, as `like` is, that comes where an answer would.
  bool has_other_answer(WordRange range, const Mention& like) const {
    const Utterance& said = *said_;
    const AnswerWord::Kind kind = said[like.end - 1].kind;
    for (std::size_t at = range.begin; at < range.end; ++at) {
      const std::size_t before = said.before(at);
      const bool is_in_place =
          said.is(before, kCopulas) || said.is(before, "by") ||
          (said.is(at - 1, "so therefore thus hence") && said.starts_clause(at + 1)) ||
          (kind == AnswerWord::Kind::kNumber && said.is(before, "in has have"));
      if (is_in_place && said.is_new(at, kind) && !said.is_negated(at) &&
          within({at - std::min<std::size_t>(at, 1), at + 3}).empty())
        return true;
    }
    return false;
  }

  // "It was written by Y, a friend of X."
  bool is_aside(const Mention& mention, WordRange range) const {
    const Utterance& said = *said_;
    for (std::size_t at = range.begin; at < range.end; at = said.clause(at).end) {
      const WordRange clause = said.clause(at);
      const bool is_ahead = clause.holds(mention.begin)
                                ? said.is(said.before(mention.begin), "of near with like from")
                                : said.echo(at) > said.echo(mention.begin);
      if (is_ahead && said.echo(at) >= 0.5 && has_other_answer(clause, mention)) return true;
    }
    // Of the two that a question offers, the answer is the one that the reply starts with.
    if (!is_open_ || !said.is_of_question(mention.end - 1) || !said.is_of_question(mention.begin) ||
        said.is(said.before(mention.begin), kCopulas))
      return false;
    return std::ranges::any_of(said.words({range.begin, mention.begin}),
                               [](const AnswerWord& word) {
                                 return word.is_capitalised && !is_broad_stop_word(word.text) &&
                                        !is_among(word.text, "answer river mount lake planet");
                               });
  }

  // In "To find it, divide by 6", or amid other talk with nothing to tie it to the question.
  bool is_stray(const Mention& mention) const {
    constexpr std::size_t kLongTalk = 25;
    const Utterance& said = *said_;
    const WordRange sentence = said.sentence(mention.begin);
    if (said.is(sentence.begin, "to") && said.is(sentence.begin + 1, "find determine solve") &&
        !said.is(said.before(mention.begin), kCopulas))
      return true;
    return !mention.is_label && said.echo(mention.begin) == 0 && sentence.begin > 0 &&
           said.size() - sentence.end > kLongTalk && !stands_alone(said, mention);
  }

  bool is_taken_back(const Mention& mention) const {
    const Utterance& said = *said_;
    for (const Mention& later : within({mention.end, said.size()})) {
      if (later.option == mention.option && later.stance == Mention::Stance::kDenied) return true;
    }
    for (std::size_t at = mention.end; at + 1 < said.size(); ++at) {
      const bool corrects = said.starts_clause(at) && said.starts_clause(at + 1) &&
                            (said.is(at, "wait correction") ||
                             (said.is(at, "no actually") && !said[at].marks.ends_with(':') &&
                              said.clause(at + 1).size() <= 4));
      if (!corrects && !(said.is(at, "wait") && said.is(at - 1, "no"))) continue;
      const Mention* then = only_one_in({at, said.size()}).mention;
      return then == nullptr ? said.is(at, "wait correction") : then->option != mention.option;
    }
    return false;
  }

  const Utterance* said_;
  bool is_open_;
  std::vector<Mention> mentions_;
};

}  // namespace

bool is_in_conclusion(const Utterance& said, std::size_t at) {
  const std::size_t first = said.sentence(at).begin;
  return said.is(first, "therefore so thus hence consequently") ||
         (said.is(first, "in") && said.is(first + 1, "conclusion summary short"));
}

WordRange announced_words(const Utterance& said, std::size_t at) {
  const std::size_t first = said.past_lead_in(at);
  if (first >= said.size() || said.is(first, "not that as based because simple clear obvious") ||
      (said.is(first, "n") && said.is(first - 1, "option")) ||
      said.is(first, "step lets let to correct right accurate incomplete supported given found"))
    return {};
  return {first, said.clause(first).end};
}

std::optional<std::size_t> chosen_in(const Utterance& said, const Candidates& candidates,
                                     bool is_cut_off) {
  const Chooser chooser(said, candidates);
  const Mention* chosen = chooser.choose();
  if (chosen == nullptr || chosen->option == Mention::kNoSuchOption) return std::nullopt;
  // With two more words, an "or" or an "is wrong" would have shown.
  const bool is_past =
      said.clause(chosen->end - 1).end < said.size() || chosen->end + 2 < said.size();
  if (is_cut_off && !is_past) return std::nullopt;
  return chosen->option;
}

}  // namespace kgprobe
