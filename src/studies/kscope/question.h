#pragma once

#include <string>
#include <vector>

#include "dataset/contexts.h"
#include "dataset/reader.h"
#include "prompt/vary.h"

// A question's contexts.
namespace kgprobe {

/// With names, just those, and one that the record lacks is unusable; else all of them.
std::vector<Context> choose_contexts(const Record& record, const std::vector<std::string>& names);

/// Its `contexts` as an object, to add more to.
Json contexts_by_name(const Record& record);

/// Gives each question the context `name` of the question in `file` that has the same id and text.
/// A question that is not there passes as it is, unless it has its own context of that name: then
/// InputError is thrown, since one name would stand for two kinds of context.
RecordStream borrow_context(RecordStream questions, const std::string& name,
                            const RecordFile& file);

}  // namespace kgprobe
