#pragma once

#include <compare>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace kgprobe {

/// Follows a retriever's name, for its passages with a wrong answer in them.
constexpr const char* kSwappedSuffix = "+swapped";

/// Whether a condition's statements share one prompt, and then where its evidence stands among the
/// noise.
enum class Joining { kApart, kFirst, kLast, kShuffled };

/// A set of statements to put to a question, such as "rival@2". Conditions sort as tables list
/// them.
struct Condition {
  /// Of the user's own. Where only its name is known, a framed retriever is another retriever.
  std::string framing{};
  Joining joining = Joining::kApart;
  std::size_t kind = 0;  ///< A row of the table of kinds.
  std::string retriever{};
  /// The target's base rank, a number of statements, or the ratio of noise to evidence.
  double amount = 0;

  auto operator<=>(const Condition&) const = default;

  std::string name() const;
  /// "2nd choice". Without its framing and its retriever, whose names are the user's.
  std::string in_words() const;
  /// Its name without an amount, a joining or a retriever: "rival".
  std::string_view family() const;
  /// Neither framed nor joined, as the next ones are too.
  bool is_plain() const { return joining == Joining::kApart && framing.empty(); }
  bool is(std::string_view name) const { return is_plain() && family() == name; }
  bool is_from_paper() const;
  bool is_control() const;

  bool has_retriever() const;
  /// Whether its passages are from `swap`.
  bool is_swapped() const { return retriever.ends_with(kSwappedSuffix); }
  /// A retriever's first passages, as it ranked them.
  bool is_retrieval() const;
  /// Whether it moves, removes or swaps passages, or is the echo.
  bool is_passage_control() const;
  bool plants_an_answer() const { return is_swapped() || family() == "echo"; }
  /// Whether all its statements go into one prompt.
  bool has_one_prompt() const { return joining != Joining::kApart || has_retriever(); }
  bool targets_a_rank() const;
  bool targets_the_answer() const;
  bool has_target() const { return targets_a_rank() || targets_the_answer(); }
  bool has_noise() const;
  /// How many noise statements go with that many targeted ones.
  std::size_t noise_count(std::size_t targeted) const;
};

/// Throws std::logic_error for a family that does not exist.
Condition make_condition(std::string_view family, double amount = 0);
/// `support@1`, or the rival of that rank.
Condition evidence_for_rank(std::size_t rank);

/// Nothing unless the name is one condition's, in full.
std::optional<Condition> parse_condition(std::string_view name);

/// The user's own ways to present knowledge, by name: templates with {statement} and perhaps
/// {question}.
using Framings = std::map<std::string, std::string>;

/// Throws InputError if the name could not be told apart in a condition's, or the text is no such
/// template.
void check_framing(const std::string& name, const std::string& text);

std::string framed(const std::string& framing, std::string_view statement,
                   std::string_view question);

/// The framing that a name such as "rumour:gold" starts with, or else the end.
Framings::const_iterator framing_in(std::string_view name, const Framings& framings);

}  // namespace kgprobe
