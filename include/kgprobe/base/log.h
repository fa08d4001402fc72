#pragma once

#include <set>
#include <string>
#include <string_view>

namespace kgprobe {

// All of these write to stderr, and may be called from any thread.

void log_info(std::string_view message);
void log_warning(std::string_view message);
void log_error(std::string_view message);

/// Shows a line that the next status or message overwrites. For terminals only.
void show_status_line(std::string_view line);

/// Warnings that may hold for many records, and are given for the first only. For one thread.
class Notices {
 public:
  void give_once(std::string_view where, const std::string& message);

 private:
  std::set<std::string> given_;
};

}  // namespace kgprobe
