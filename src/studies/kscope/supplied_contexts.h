#pragma once

#include "engine/run.h"

// Contexts that are made of a question's other knowledge: its passages and evidence, under the
// names of the conditions that put them in one prompt, and any context in one of the user's
// framings.
namespace kgprobe {

/// With each framed name's plain one. A framing that none has applies to all but rewrites.
std::vector<std::string> with_framings(std::vector<std::string> names, const Framings& framings);
std::string without_framing(const std::string& name, const Framings& framings);

/// The condition of that name, if it has one prompt.
std::optional<Condition> condition_for_context(const std::string& name);

/// Adds those of the names that can be supplied to `contexts`. With no names, each retriever's
/// first five passages, or failing any other context the right answer's evidence.
RecordStream supply_contexts(RecordStream records, std::vector<std::string> names, const Run& run);

}  // namespace kgprobe
