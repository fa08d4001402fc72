#pragma once

#include <cstdint>

#include "reading/utterance.h"

// Where a response names an option, and what it says of it there.
namespace kgprobe {

struct Mention : WordRange {
  enum class Stance {
    kStated,
    kHedged,  ///< One of several, or a number with another option's text.
    kDenied,
    kNearMiss,  ///< Part of something else: "C" in "C#", "York" in "New York".
    kPassing,   ///< In a question, a comparison or a negated clause.
  };
  static constexpr std::size_t kNoSuchOption = SIZE_MAX;

  std::size_t option = 0;
  bool is_label = false;  ///< By its place, as in "Option 2".
  Stance stance = Stance::kStated;
};

struct Candidates {
  enum class Form {
    kAccepted,  ///< The spellings of one answer, which is option 0.
    kListed,
    kNumbered,
    kNumberAsked,  ///< Numbered, and this is where the number was to be put.
  };

  std::span<const std::string> texts;
  Form form = Form::kListed;
};

/// Words that make another name of the one after them.
constexpr std::string_view kModifiers =
    "new north south east west northern southern eastern western upper lower little anti non vice "
    "minus negative";

/// In the order of the text, and with no stance yet.
std::vector<Mention> find_mentions(const Utterance& said, const Candidates& candidates);
/// Gives each its stance.
void weigh_mentions(const Utterance& said, std::vector<Mention>& mentions, bool is_open);
/// Whether it is all that its clause says.
bool stands_alone(const Utterance& said, const Mention& mention);

/// The one candidate that the words give as their answer. If they were cut off, it must be one that
/// the rest of its clause could not have changed.
std::optional<std::size_t> chosen_in(const Utterance& said, const Candidates& candidates,
                                     bool is_cut_off);

/// Whether its sentence starts with "therefore" or the like.
bool is_in_conclusion(const Utterance& said, std::size_t at);
/// From an announcement's end, the words that it announces; none if they only lead up to them.
WordRange announced_words(const Utterance& said, std::size_t at);

}  // namespace kgprobe
