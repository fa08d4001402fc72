#pragma once

#include <map>
#include <string>

namespace kgprobe {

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
