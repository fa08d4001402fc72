#pragma once

#include <string>
#include <vector>

#include "kgprobe/dataset/contexts.h"

// The fields of a question that KScope reads, checked.
namespace kgprobe {

/// With names, just those, and one that the record lacks is unusable; else all of them.
std::vector<Context> choose_contexts(const Record& record, const std::vector<std::string>& names);

/// The question, and then its other `paraphrases` without repeats.
std::vector<std::string> read_wordings(const Record& record);
/// `answers`, or else the right choice; empty if there is no key.
std::vector<std::string> accepted_answers(const Record& record);

}  // namespace kgprobe
