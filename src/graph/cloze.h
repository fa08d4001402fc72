#pragma once

#include <string>
#include <string_view>

namespace kgprobe {

/// The question as a sentence with "___" where the answer goes, by QA-GNN's rules for
/// CommonsenseQA: "Where do fish live?" gives "___ do fish live."
std::string make_cloze(std::string_view question);

/// Puts the choice into the blank.
std::string fill_cloze(std::string_view cloze, std::string_view choice);

}  // namespace kgprobe
