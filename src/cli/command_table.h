#pragma once

#include <span>

#include "engine/study.h"

namespace kgprobe {

/// In the order of the help.
std::span<const Command> command_table();
/// There must be one of that name.
const Command& command_named(std::string_view name);

}  // namespace kgprobe
