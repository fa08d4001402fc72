#pragma once

#include <span>

#include "kgprobe/pipeline/setting_table.h"

namespace kgprobe {

struct Command {
  const char* name;
  unsigned bit;
  void (*call)(const Settings&);
  const char* help;
  const char* example;  ///< What follows its name.
  const char* operands =
      "";  ///< Their names, with spaces between. One in brackets may be left out.

  bool takes(const Setting& setting) const;
};

std::span<const Command> command_table();

}  // namespace kgprobe
