#include "reading/mentions.h"

#include <algorithm>
#include <optional>

#include "base/strings.h"
#include "graph/lexicon.h"

namespace kgprobe {
namespace {

using Form = Candidates::Form;
using Mentions = std::vector<Mention>;

bool is_same_word(const AnswerWord& one, const AnswerWord& other) {
  if (one.text == other.text) return true;
  // "Dogs" names the dog, but "Mars" is no plural.
  const bool is_longer = one.text.size() > other.text.size();
  const AnswerWord& plural = is_longer ? one : other;
  const AnswerWord& singular = is_longer ? other : one;
  return singular.text.size() > 2 && plural.text.size() == singular.text.size() + 1 &&
         plural.text.ends_with('s') && plural.text.starts_with(singular.text) &&
         !(one.is_capitalised && other.is_capitalised);
}

// "No" is an answer in "No, it is not", and none in "No data are given".
bool is_mere_grammar(const Utterance& said, std::size_t at) {
  const AnswerWord& word = said[at];
  const bool ends = said.starts_clause(at + 1);
  const bool starts = said.starts_clause(said.before(at) + 1) ||
                      said.is(said.before(at), kCopulas) ||
                      said.is(at - 1, "say think guess believe answer or and not /");
  if (said.is(at, "yes no maybe")) {
    return !starts || !(ends || said.is(at + 1, "it they i he she we there the or and as is /"));
  }
  if (word.text == "1" && !contains(said.written({at, at + 1}), "1"))
    return said.is(at - 1, "the this that which no only correct right") || said.is(at + 1, "of");
  // "(C) Java" and "C. Java" are items of a list.
  const AnswerWord& next = said[at + 1];
  if (word.text.size() == 1 && next.gap != AnswerWord::Gap::kLine &&
      (next.marks.starts_with(')') || (next.marks == "." && word.gap == AnswerWord::Gap::kLine &&
                                       said.sentence(at + 1).size() <= 2)))
    return true;
  if (!is_stop_word(word.text) && !said.is(at, "us may")) return false;
  if (word.is_capitalised && word.gap < AnswerWord::Gap::kSentence && word.text != "i")
    return false;
  return !starts || !(ends || said.is(at + 1, word.text.size() == 1 ? "is or and" : "or and"));
}

// "Darwin" names Charles Darwin, but "Erasmus Darwin" does not.
void add_by_surname(const Utterance& said, std::span<const AnswerWord> name, std::size_t option,
                    Mentions& mentions) {
  if (!said.asks_for_person() || name.size() < 2 || !name.front().is_capitalised ||
      !name.back().is_capitalised || name.back().text.size() < 4 ||
      is_among(name.front().text, kModifiers) ||
      is_among(name.back().text, "united city states viii"))
    return;
  for (std::size_t at = 0; at < said.size(); ++at) {
    const bool has_other_name =
        said[at - 1].is_capitalised && !is_stop_word(said[at - 1].text) &&
        (said[at].gap <= AnswerWord::Gap::kSpace || said[at - 1].text.size() == 1);
    if (said[at].text == name.back().text && !has_other_name && !said.is_of_question(at))
      mentions.push_back({{at, at + 1}, option});
  }
}

void add_by_text(const Utterance& said, const std::string& text, std::size_t option,
                 Mentions& mentions) {
  const AnswerWords phrase(text);
  const std::span<const AnswerWord> words = without_article(phrase.words);
  if (words.size() == 1 && is_among(words.front().text, "yes no")) {
    for (std::size_t at = 0; at < said.size(); at = said.clause(at).end) {
      if (said.polarity(said.clause(at)) == (words.front().text == "yes"))
        mentions.push_back({said.clause(at), option});
    }
  }
  add_by_surname(said, words, option, mentions);
  for (std::size_t at = 0; !words.empty() && at + words.size() <= said.size(); ++at) {
    const WordRange range{at, at + words.size()};
    if (!std::ranges::equal(said.words(range), words, is_same_word)) continue;
    if (words.size() > 1 || !is_mere_grammar(said, at)) mentions.push_back({range, option});
  }
}

std::size_t option_numbered(const AnswerWord& word, std::size_t count) {
  for (std::size_t option = 0; option < count; ++option) {
    if (word.text == std::to_string(option + 1)) return option;
  }
  return Mention::kNoSuchOption;
}

std::size_t place_among(const AnswerWord& word, std::string_view list) {
  const std::vector<std::string_view> words = split(list, ' ');
  const auto found = std::ranges::find(words, word.text);
  return found == words.end() ? Mention::kNoSuchOption : found - words.begin();
}

std::optional<Mention> label_at(const Utterance& said, std::size_t at,
                                const Candidates& candidates) {
  const std::size_t count = candidates.texts.size();
  if (said.is(at + 1, "option choice") && !said.starts_clause(at + 1)) {
    if (const auto place = place_among(said[at], "first second third fourth fifth"); place < count)
      return Mention{{at, at + 2}, place, true};
  }
  if (candidates.form >= Form::kNumbered && said.is(at, "option") && !said.starts_clause(at + 1) &&
      said.starts_clause(at + 2)) {
    if (const auto place = place_among(said[at + 1], "i ii iii iv v"); place < count)
      return Mention{{at, at + 2}, place, true};
  }
  const std::size_t number = at + (said.is(at + 1, "number no") ? 2 : 1);
  const bool is_named =
      said.is(at, "option choice") || (said.is(at, "number") && said.is(at - 1, kCopulas));
  if (candidates.form < Form::kNumbered || !is_named ||
      said[number].kind != AnswerWord::Kind::kNumber || said[number].gap == AnswerWord::Gap::kLine)
    return std::nullopt;
  const std::size_t option = option_numbered(said[number], count);
  // In "The best option: 20", that is the option's text.
  if (contains(said[number].marks, ":") && option == Mention::kNoSuchOption) return std::nullopt;
  return Mention{{at, number + 1}, option, true};
}

// A number with no "Option" before it. Outside the tag it may as well be a step's, or a value.
void add_bare_labels(const Utterance& said, const Candidates& candidates, Mentions& mentions) {
  const bool is_asked = candidates.form == Form::kNumberAsked;
  const auto is_numeric = [](const std::string& text) {
    return std::ranges::count(AnswerWords(text).words, AnswerWord::Kind::kNumber,
                              &AnswerWord::kind) > 0;
  };
  if (!is_asked && std::ranges::any_of(candidates.texts, is_numeric)) return;
  std::vector<std::size_t> places = said.announcements();
  places.push_back(0);
  for (const std::size_t at : places) {
    const std::size_t option = option_numbered(said[at], candidates.texts.size());
    const bool may_be_step = !is_asked && said[at].gap == AnswerWord::Gap::kLine &&
                             said[at + 1].gap != AnswerWord::Gap::kLine;
    if (option != Mention::kNoSuchOption && said.starts_clause(at + 1) && !may_be_step &&
        !said.is(at + 1, "option"))
      mentions.push_back({{at, at + 1}, option, true});
  }
}

// Of those that overlap, the longest stays. Two options that are spelt alike need the very text.
Mentions without_overlaps(const Utterance& said, Mentions found, const Candidates& candidates) {
  const auto is_exact = [&](const Mention& one) {
    return !one.is_label && trim(candidates.texts[one.option]) == said.written(one);
  };
  std::ranges::stable_sort(
      found, {}, [](const Mention& one) { return std::pair(one.begin, SIZE_MAX - one.end); });
  Mentions kept;
  for (const Mention& one : found) {
    if (kept.empty() || one.end > kept.back().end) {
      kept.push_back(one);
      continue;
    }
    Mention& rival = kept.back();
    if (one.size() < rival.size() || one.option == rival.option) continue;
    if (one.is_label || rival.is_label || is_exact(one) == is_exact(rival)) {
      rival.stance = Mention::Stance::kHedged;
    } else if (is_exact(one)) {
      rival = one;
    }
  }
  return kept;
}

// As in "Option 2: freezer", where that option is the fridge.
bool has_foreign_text(const Utterance& said, const Mention& label, const Candidates& candidates) {
  constexpr std::size_t kLongestName = 3;
  if (label.end >= said.size() || label.option == Mention::kNoSuchOption ||
      !contains(said[label.end].marks, ":") || said.clause(label.end).size() > kLongestName)
    return false;
  const AnswerWords own(candidates.texts[label.option]);
  return std::ranges::any_of(said.words(said.clause(label.end)), [&](const AnswerWord& word) {
    return !is_among(word.text, "the a an is it this correct right yes true") &&
           std::ranges::count(own.words, word.text, &AnswerWord::text) == 0;
  });
}

// As in "Option 1: this cannot be".
bool is_ruled_out(const Utterance& said, const Mention& label) {
  return label.end < said.size() && contains(said[label.end].marks, ":") &&
         said.is_negated(said.clause(label.end).end - 1);
}

// "Option 2: fridge" is one mention.
Mentions with_labels_joined(const Utterance& said, const Mentions& found,
                            const Candidates& candidates) {
  Mentions joined;
  for (std::size_t i = 0; i < found.size(); ++i) {
    Mention& one = joined.emplace_back(found[i]);
    if (!one.is_label) continue;
    const AnswerWord& next = said[one.end];
    const Mention* text = i + 1 < found.size() && !found[i + 1].is_label ? &found[i + 1] : nullptr;
    const bool is_set_off = next.gap == AnswerWord::Gap::kLine || contains(next.marks, ",");
    if (text != nullptr && text->begin <= said.past_lead_in(one.end) &&
        (text->option == one.option || (!is_set_off && said.starts_clause(text->end)))) {
      if (text->option != one.option) one.stance = Mention::Stance::kHedged;
      one.end = text->end;
      ++i;
    } else if (is_ruled_out(said, one)) {
      one.stance = Mention::Stance::kPassing;
    } else if (has_foreign_text(said, one, candidates)) {
      one.stance = Mention::Stance::kNearMiss;
    }
  }
  return joined;
}

}  // namespace

Mentions find_mentions(const Utterance& said, const Candidates& candidates) {
  const std::span<const std::string> texts = candidates.texts;
  const bool is_open = candidates.form == Form::kAccepted;
  Mentions found;
  for (std::size_t option = 0; option < texts.size(); ++option)
    add_by_text(said, texts[option], is_open ? 0 : option, found);
  for (std::size_t at = 0; !is_open && at < said.size(); ++at) {
    if (const auto label = label_at(said, at, candidates)) found.push_back(*label);
  }
  if (candidates.form >= Form::kNumbered) add_bare_labels(said, candidates, found);
  // Twins are one option: the first of them.
  for (Mention& one : found) {
    if (one.option < texts.size())
      one.option = std::ranges::find(texts, texts[one.option]) - texts.begin();
  }
  return with_labels_joined(said, without_overlaps(said, std::move(found), candidates), candidates);
}

bool stands_alone(const Utterance& said, const Mention& mention) {
  const std::size_t before = said.before(mention.begin);
  return said.starts_clause(mention.end) &&
         (before >= said.size() || before < said.clause(mention.begin).begin);
}

}  // namespace kgprobe
