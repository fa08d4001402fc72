#pragma once

#include <optional>
#include <set>

#include "reading/answer_words.h"

namespace kgprobe {

/// Words from `begin` up to `end`.
struct WordRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
  bool holds(std::size_t word) const { return word >= begin && word < end; }
};

/// What a model said in reply to a question, in sentences and clauses. Its grammar is English. A
/// place before the first word or after the last is a blank word on a line of its own.
class Utterance {
 public:
  Utterance(std::string_view text, std::string_view question);

  std::size_t size() const { return text_.words.size(); }
  const AnswerWord& operator[](std::size_t at) const;
  std::span<const AnswerWord> words(WordRange range) const {
    return std::span(text_.words).subspan(range.begin, range.size());
  }
  std::string_view written(WordRange range) const { return text_.written(range.begin, range.end); }
  bool is(std::size_t at, std::string_view list) const { return is_among((*this)[at].text, list); }

  WordRange clause(std::size_t at) const { return place(at).clause; }
  WordRange sentence(std::size_t at) const { return place(at).sentence; }
  bool starts_clause(std::size_t at) const { return at >= size() || clause(at).begin == at; }
  /// Whether a "not" or its like comes before it in its clause.
  bool is_negated(std::size_t at) const { return place(at).is_negated; }
  /// The share of the question's content words that its clause repeats.
  double echo(std::size_t at) const { return place(at).echo; }
  bool is_of_question(std::size_t at) const;
  /// Whether it is a number or part of a name, and the question lacks it.
  bool is_new(std::size_t at, AnswerWord::Kind kind) const;
  /// As in "Which is not a metal?", where a "not" in the reply denies no answer.
  bool asks_for_exception() const { return asks_for_exception_; }

  bool asks_for_person() const { return asks_for_person_; }
  /// For a question that asks for a yes or a no, which of them the clause amounts to by repeating
  /// it: "Owls do not bark", for "Do owls bark?".
  std::optional<bool> polarity(WordRange clause) const;

  /// The word before this one, past any that only lead in, such as "the" or "most likely".
  std::size_t before(std::size_t at) const;
  /// The first from here on that does more than lead in.
  std::size_t past_lead_in(std::size_t at) const;
  /// Where each phrase such as "the answer is" ends.
  std::vector<std::size_t> announcements() const;

 private:
  struct Place {
    WordRange clause{};
    WordRange sentence{};
    bool is_negated = false;
    double echo = 0;
  };

  Place place(std::size_t at) const {
    return at < size() ? places_[at] : Place{{size(), size()}, {size(), size()}};
  }
  void add_clause(WordRange range);
  bool leads_in(std::size_t at) const;
  std::size_t end_of_announcement(std::size_t at) const;

  AnswerWords text_;
  std::set<std::string> question_words_;
  std::vector<std::string> polar_question_;  ///< Its content words in order, if it is one.
  bool asks_for_exception_ = false;
  bool asks_for_person_ = false;
  std::vector<Place> places_;
};

constexpr std::string_view kCopulas = "is are was were be s =";
constexpr std::string_view kNegations =
    "not never cannot cant isnt arent wasnt werent doesnt dont didnt wont wouldnt couldnt shouldnt";

}  // namespace kgprobe
