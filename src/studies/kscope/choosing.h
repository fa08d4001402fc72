#pragma once

#include <optional>

#include "studies/kscope/mentions.h"

namespace kgprobe {

/// The one candidate that the words give as their answer. If they were cut off, it must be one that
/// the rest of its clause could not have changed.
std::optional<std::size_t> chosen_in(const Utterance& said, const Candidates& candidates,
                                     bool is_cut_off);

/// Whether its sentence starts with "therefore" or the like.
bool is_in_conclusion(const Utterance& said, std::size_t at);
/// From an announcement's end, the words that it announces; none if they only lead up to them.
WordRange announced_words(const Utterance& said, std::size_t at);

}  // namespace kgprobe
