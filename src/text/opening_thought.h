#pragma once

#include <array>
#include <string_view>

namespace kgprobe {

constexpr std::string_view kThoughtOpener = "<think>";
constexpr std::string_view kThoughtCloser = "</think>";

struct ThoughtMarks {
  std::string_view opening;
  std::string_view closing;
};
/// In lower case.
constexpr auto kThoughtMarks =
    std::to_array<ThoughtMarks>({{kThoughtOpener, kThoughtCloser},
                                 {"<thinking>", "</thinking>"},
                                 {"<thought>", "</thought>"},
                                 {"<reasoning>", "</reasoning>"},
                                 {"<seed:think>", "</seed:think>"},
                                 {"[think]", "[/think]"},
                                 {"<|channel|>analysis", "<|channel|>final<|message|>"}});

/// The thought that a reply begins with.
struct OpeningThought {
  std::size_t end = 0;  ///< After its closing marker, or the whole text. 0 if there is none.
  bool is_open = false;
  bool has_words = false;
  bool lacks_opener = false;  ///< The prompt had that marker.
};

OpeningThought opening_thought_of(std::string_view reply);

}  // namespace kgprobe
