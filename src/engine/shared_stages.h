#pragma once

#include "engine/study.h"

namespace kgprobe {

Requirement graph_requirement();
Requirement variants_requirement();

/// `vary`, `ground` and `extract-paths`, and then a study's own.
std::vector<Stage> after_shared_stages(std::vector<Stage> own);

/// The records that the stage starts from, when it is the first.
RecordStream open_input(const Stage& first, const Settings& settings);

}  // namespace kgprobe
