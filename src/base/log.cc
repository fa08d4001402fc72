#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <iostream>
#include <mutex>
#include <utility>

#include "base/held_warnings.h"
#include "base/strings.h"
#include "kgprobe/base/files.h"

namespace kgprobe {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

struct Console {
  std::mutex mutex;
  spdlog::logger logger{"kgprobe", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  bool status_shown = false;

  Console() { logger.set_pattern("%n: %v"); }
};

Console& console() {
  static Console instance;
  return instance;
}

void write(spdlog::level::level_enum level, std::string_view prefix, std::string_view message) {
  const std::scoped_lock lock(console().mutex);
  if (std::exchange(console().status_shown, false)) std::cerr << kEraseLine;
  console().logger.log(level, "{}{}", prefix, printable(message));
}

}  // namespace

void log_info(std::string_view message) { write(spdlog::level::info, "", message); }
void log_warning(std::string_view message) { write(spdlog::level::warn, "warning: ", message); }
void log_error(std::string_view message) { write(spdlog::level::err, "error: ", message); }

void be_quiet() { console().logger.set_level(spdlog::level::warn); }

bool can_show_status_line() {
  return isatty(STDERR_FILENO) == 1 && !environment_variable("NO_COLOR") &&
         environment_variable("TERM") != "dumb";
}

void show_status_line(std::string_view line) {
  const std::scoped_lock lock(console().mutex);
  if (!console().logger.should_log(spdlog::level::info)) return;
  console().status_shown = true;
  std::cerr << std::string(kEraseLine) + printable(line);
}

void Notices::give_once(std::string_view where, const std::string& message) {
  HeldWarnings::in_turn([this, place = std::string(where), message] {
    if (given_.insert(message).second) log_warning(place + ", and any like it: " + message);
  });
}

}  // namespace kgprobe
