#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

// Finds the answer in a response. Options are as they were shown, and results count from 0.
namespace kgprobe {

/// In lower case, without punctuation or articles, and with single spaces. Signs and decimal points
/// stay.
std::string normalised_answer(std::string_view text);
/// Whether the words of `part` come together in `text`, once both are normalised.
bool has_phrase(std::string_view text, std::string_view part);

/// What the last whole <answer> tag holds.
std::optional<std::string_view> last_answer_tag(std::string_view response);

/// The option whose number or text is in the last tag. Nothing if that is missing, out of range or
/// ambiguous.
std::optional<std::size_t> read_last_tag(std::string_view response,
                                         std::span<const std::string> options);
/// The authors' reading: the number after the first "Option" that has one, counted from 1.
std::optional<std::size_t> first_option_number(std::string_view response);
/// For a short answer: a tag if it has one, else the option that it starts with or alone names.
std::optional<std::size_t> read_short_answer(std::string_view response,
                                             std::span<const std::string> options);

/// Whether it is one of the usual ways to say that one does not know.
bool is_refusal(std::string_view answer);

}  // namespace kgprobe
