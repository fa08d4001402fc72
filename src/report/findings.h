#pragma once

#include <fmt/format.h>

#include <set>
#include <string>
#include <vector>

#include "stats/estimate.h"

namespace kgprobe {

/// No finding or verdict rests on fewer.
constexpr std::size_t kFewestQuestions = 10;

/// A report's chance of a false verdict is shared between its claims and its other findings.
constexpr double kVerdictAlpha = kAlpha / 2;

/// Whether so many cases were skipped or cut that they could explain a result.
inline bool is_too_damaged(std::size_t damaged, std::size_t cases) { return 10 * damaged > cases; }

/// Says so if they are too few for a finding.
std::string shortage_of(std::size_t items, std::string_view noun = "question");

/// What was found for one unit, in plain words.
struct Findings {
  std::string heading;
  std::string headline{};  ///< The first of its findings; may be empty.
  std::vector<std::string> sentences{};
  /// The main ones again, for someone who reads nothing else.
  std::vector<std::string> answer{};
  std::set<std::string> answered{};  ///< The sentences that those stand for.
  /// Those that a short list puts first: damage, and what the user's own conditions did.
  std::set<std::string> urgent{};

  template <typename... Parts>
  void say(fmt::format_string<Parts...> form, Parts&&... parts) {
    sentences.push_back(fmt::format(form, std::forward<Parts>(parts)...));
  }
  /// Adds to the answer a plain form of the last sentence. If that is empty, the overview has it.
  void in_short(std::string plain);

  /// Whether a finding may be made. If not, this adds a sentence with the reason, which goes first
  /// if it is `damage`.
  bool admits(std::string_view topic, std::size_t questions, const std::string& damage = "");
};

/// "43%"
std::string roughly(const Estimate& share);
/// "42.6% (39.8 to 45.4)"
std::string in_words(const Estimate& estimate, std::string_view unit = "%");

}  // namespace kgprobe
