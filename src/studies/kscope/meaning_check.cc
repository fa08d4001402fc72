#include "studies/kscope/meaning_check.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "base/strings.h"
#include "graph/lexicon.h"
#include "model/similarity.h"
#include "reading/utterance.h"

namespace kgprobe {
namespace {

using WordList = std::vector<AnswerWord>;

// Cosines under all-MiniLM-L6-v2.
constexpr double kLeastForSameQuestion = 0.8;
constexpr double kLeastForSameAnswer = 0.7;

constexpr auto kOpposites = std::to_array<std::array<std::string_view, 2>>({
    {"largest biggest greatest most larger bigger greater more highest higher tallest taller "
     "longest longer heaviest heavier maximum",
     "smallest least fewest smaller less fewer lowest lower shortest shorter lightest lighter "
     "minimum"},
    {"first earliest earlier oldest older before",
     "last latest later youngest younger newest after"},
    {"increase increases increased raise raises raised improve improves improved",
     "decrease decreases decreased reduce reduces reduced lower lowers lowered worsen worsens"},
    {"start starts started begin begins began born birth", "end ends ended die dies died death"},
    {"win wins won winner", "lose loses lost loser"},
    {"best better superior", "worst worse inferior"},
    {"north northern", "south southern"},
    {"east eastern", "west western"},
});

// "One" is more often a pronoun than a number.
std::set<std::string> numbers_in(const WordList& words) {
  std::set<std::string> numbers;
  for (const AnswerWord& word : words) {
    if (word.kind == AnswerWord::Kind::kNumber && word.text != "1") numbers.insert(word.text);
  }
  return numbers;
}

// Empty unless it starts by asking for a person, a time, a place, a reason or a yes.
std::string_view kind_asked(const WordList& words) {
  if (words.empty()) return {};
  const std::string& first = words.front().text;
  if (is_among(first, "who whom whose")) return "who";
  if (is_among(first, "when where why")) return first;
  const auto start = std::span(words).first(std::min<std::size_t>(words.size(), 3));
  if (has_word(start, "year date")) return "when";
  const bool is_polar = is_among(first, "is are was were do does did") && !has_word(words, "or");
  return is_polar ? "whether" : "";
}

// Of each name in the question, some word must stay: "Austen" will do for "Jane Austen".
bool keeps_names(const WordList& question, const WordList& wording) {
  constexpr std::size_t kStem = 4;  // "Italy" and "Italian".
  const auto is_name = [&](std::size_t at) {
    return at < question.size() && question[at].is_capitalised &&
           question[at].gap < AnswerWord::Gap::kSentence && !is_stop_word(question[at].text);
  };
  bool is_kept = false;
  for (std::size_t at = 0; at < question.size(); ++at) {
    if (!is_name(at)) continue;
    is_kept |= std::ranges::any_of(wording, [&](const AnswerWord& word) {
      return word.text.substr(0, kStem) == question[at].text.substr(0, kStem);
    });
    if (!is_name(at + 1) && !std::exchange(is_kept, false)) return false;
  }
  return true;
}

// The changes of meaning that hardly move an embedding.
bool agrees_in_words(const std::string& question, const std::string& wording) {
  const WordList asked = AnswerWords(question).words;
  const WordList reworded = AnswerWords(wording).words;
  const auto is_negative = [](const WordList& words) {
    return has_word(words, kNegations) || has_word(words, "except");
  };
  const auto is_reversed = [&](const std::array<std::string_view, 2>& poles) {
    const auto side = [&](const WordList& words) {
      return static_cast<int>(has_word(words, poles[0])) -
             static_cast<int>(has_word(words, poles[1]));
    };
    return side(asked) * side(reworded) < 0;
  };
  const bool is_statement =
      contains(question, "?") && !contains(wording, "?") &&
      !has_word(reworded,
                "who whom what which when where why how whether name tell give state say "
                "identify list specify provide");
  const std::string_view kind = kind_asked(asked);
  const std::string_view new_kind = kind_asked(reworded);
  return !is_statement && (kind.empty() || new_kind.empty() || kind == new_kind) &&
         is_negative(asked) == is_negative(reworded) && numbers_in(asked) == numbers_in(reworded) &&
         std::ranges::none_of(kOpposites, is_reversed) && keeps_names(asked, reworded);
}

// "UN" for "United Nations".
bool is_initials_of(const WordList& initials, const WordList& name) {
  std::string letters;
  for (const AnswerWord& word : name) {
    if (!is_stop_word(word.text)) letters += word.text.substr(0, 1);
  }
  const std::string spelt = spelling_of(initials);
  return letters.size() > 1 && spelt == letters;
}

}  // namespace

Judge& MeaningCheck::judge() {
  const std::scoped_lock lock(opening_);
  if (!judge_) judge_ = std::make_unique<Judge>(options_.open_judge());
  return *judge_;
}

// NaN with no embedder.
double MeaningCheck::similarity(const std::string& one, const std::string& other) {
  if (options_.embedder == nullptr) return NAN;
  {
    const std::scoped_lock lock(opening_);
    if (!similarity_) similarity_ = std::make_shared<Similarity>(*options_.embedder);
  }
  embedding_.acquire();
  const std::shared_ptr<void> turn(nullptr, [this](void*) { embedding_.release(); });
  ComparedText first{one};
  return similarity_->between(first, other);
}

bool MeaningCheck::keeps_meaning(const std::string& question, const std::string& wording) {
  if (options_.open_judge) {
    const Judge::Pair pair{question, "", wording};
    return judge().verdicts(Judge::Task::kSameQuestion, {&pair, 1}).front() == true;
  }
  return agrees_in_words(question, wording) &&
         (options_.embedder == nullptr || similarity(question, wording) >= kLeastForSameQuestion);
}

bool MeaningCheck::is_wrong_answer(const std::string& question,
                                   const std::vector<std::string>& accepted,
                                   const std::string& answer) {
  const WordList words = AnswerWords(answer).words;
  return std::ranges::all_of(accepted, [&](const std::string& right) {
    if (options_.open_judge) {
      const Judge::Pair pair{question, right, answer};
      return judge().verdicts(Judge::Task::kAlsoRight, {&pair, 1}).front() == false;
    }
    const WordList own = AnswerWords(right).words;
    if (is_initials_of(words, own) || is_initials_of(own, words)) return false;
    // An embedding hardly tells one number from another.
    const bool has_other_numbers = !numbers_in(words).empty() && !numbers_in(own).empty() &&
                                   numbers_in(words) != numbers_in(own);
    return has_other_numbers || options_.embedder == nullptr ||
           similarity(right, answer) < kLeastForSameAnswer;
  });
}

Json MeaningCheck::name() {
  if (options_.open_judge) return judge().name();
  return options_.embedder != nullptr ? Json(options_.embedder->spec().name) : Json();
}

}  // namespace kgprobe
