#pragma once

#include <span>

#include "engine/study.h"

namespace kgprobe {

struct Command {
  std::string name;
  std::string uses;  ///< The keys and topics of its settings, with spaces between.
  std::function<void(const Settings&)> call;
  std::string help;
  std::string example;
  /// Their names, with spaces between. One in brackets may be left out.
  std::string operands{};
  std::string group{};  ///< Its heading in the help.

  bool takes_config() const { return !uses.empty() && name != "init"; }
};

/// In the order of the help.
std::span<const Command> command_table();
/// There must be one of that name.
const Command& command_named(std::string_view name);

}  // namespace kgprobe
