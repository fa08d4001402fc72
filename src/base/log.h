#pragma once

#include <set>
#include <string>
#include <string_view>

namespace kgprobe {

// All of these write to stderr, and may be called from any thread.

void log_info(std::string_view message);
void log_warning(std::string_view message);
void log_error(std::string_view message);

/// From now on, only warnings and errors are shown.
void be_quiet();
/// False if stderr is no terminal, or one that wants no escape codes.
bool can_show_status_line();

/// Shows a line that the next status or message overwrites. For terminals only.
void show_status_line(std::string_view line);

/// Warnings that may hold for many records, and are given for the first only. For one thread,
/// but see HeldWarnings.
class Notices {
 public:
  void give_once(std::string_view where, const std::string& message);

 private:
  std::set<std::string> given_;
};

}  // namespace kgprobe
