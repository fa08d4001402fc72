#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kgprobe {

/// Removes ASCII white space from both ends.
std::string_view trim(std::string_view text);
/// Removes any of `characters` from the end.
std::string_view trim_end(std::string_view text, std::string_view characters);
/// Keeps empty parts. The views point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);

/// The finite number that the whole text spells, if any.
std::optional<double> parse_number(std::string_view text);

/// Changes A to Z only, so byte offsets hold.
std::string ascii_lower(std::string_view text);
std::string lower(std::string_view text);
std::string capitalise(std::string_view text);

enum class Composition { kCanonical, kCompatible };
/// Unicode's NFC or NFKC. The text must be valid UTF-8.
std::string composed(std::string_view text, Composition form = Composition::kCanonical);

bool is_valid_utf8(std::string_view text);
/// With U+FFFD in place of each byte that is no part of a character.
std::string mended_utf8(std::string_view text);
std::size_t character_count(std::string_view text);
/// The columns that it takes in a terminal, where a Chinese character takes two.
std::size_t terminal_width(std::string_view text);
/// Decodes the character at `offset` and moves past it. A stray byte gives U+FFFD.
char32_t next_character(std::string_view text, std::size_t& offset);
std::string to_utf8(char32_t character);
bool is_letter(char32_t character);
/// Unicode's White_Space.
bool is_white_space(char32_t character);
/// A letter, a digit or a combining mark.
bool is_word_character(char32_t character);

enum class Ends { kStart, kEnd, kBoth };
std::string_view trim_where(std::string_view text, Ends ends,
                            const std::function<bool(char32_t)>& is_trimmed);
std::string_view trim_white_space(std::string_view text, Ends ends = Ends::kBoth);

/// Printable, and cut to that many characters and an ellipsis if it has more.
std::string abridged(std::string_view text, std::size_t most);

/// Replaces control characters, which a terminal would obey, with spaces.
std::string printable(std::string_view text);

std::size_t edit_distance(std::string_view from, std::string_view to);
/// The candidate that takes the fewest edits to reach from `word`.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

/// "1 question", "2 questions".
std::string counted(std::size_t count, std::string_view noun);

/// "1st", "12th", "23rd".
std::string ordinal(std::size_t number);
/// "a", "a and b", "a, b and c".
std::string listed(std::vector<std::string> items);

}  // namespace kgprobe
