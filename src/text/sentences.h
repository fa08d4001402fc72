#pragma once

#include <string_view>
#include <vector>

namespace kgprobe {

/// Each with the white space after it, so that together they are the whole text. A line break ends
/// one, and the full stop of an initial or of a usual English abbreviation does not.
std::vector<std::string_view> split_sentences(std::string_view text);

}  // namespace kgprobe
