#pragma once

#include "dataset/reader.h"

namespace kgprobe {

/// Gives each question the context `name` of the question in `file` that has the same id and text.
/// A question that is not there passes as it is, unless it has its own context of that name: then
/// InputError is thrown, since one name would stand for two kinds of context.
RecordStream borrow_context(RecordStream questions, const std::string& name,
                            const RecordFile& file);

}  // namespace kgprobe
