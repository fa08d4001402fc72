#pragma once

#include <string>
#include <vector>

#include "dataset/contexts.h"
#include "prompt/vary.h"

// The fields of a question that KScope reads, checked.
namespace kgprobe {

/// With names, just those, and one that the record lacks is unusable; else all of them.
std::vector<Context> choose_contexts(const Record& record, const std::vector<std::string>& names);

/// Its `contexts` as an object, to add more to.
Json contexts_by_name(const Record& record);

}  // namespace kgprobe
