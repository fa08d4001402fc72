#pragma once

#include <string>

namespace kgprobe {

/// Porter's stem of a word in lower case, with NLTK's amendments, which ROUGE scores depend on and
/// Snowball's library lacks.
std::string porter_stem(std::string word);

}  // namespace kgprobe
