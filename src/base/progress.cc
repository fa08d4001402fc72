#include "base/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <utility>

#include "base/lists.h"
#include "base/log.h"

namespace kgprobe {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t kBarWidth = 16;
constexpr auto kUnitNames = std::to_array<std::string_view>({"prompts", "MB", "questions"});

std::atomic<std::size_t> last_added_stage = 0;

std::string clock_time(double duration) {
  const std::int64_t seconds = std::llround(duration);
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

// A line that wraps cannot be overwritten. The label gives way first.
std::string_view fit_to_terminal(std::string_view line) {
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 &&
      line.size() >= size.ws_col) {
    line.remove_prefix(line.size() - size.ws_col + 1);
  }
  return line;
}

}  // namespace

std::string describe_progress(const ProgressState& state, ProgressUnit unit) {
  const double scale = unit == ProgressUnit::kBytes ? 1e-6 : 1.0;
  const std::string_view name = name_of(unit, kUnitNames);
  const auto scaled = [&](std::int64_t amount) { return static_cast<double>(amount) * scale; };
  const std::int64_t done = state.worked + state.skipped;
  const std::int64_t total = std::max(state.total, done);

  const auto bar = [](std::int64_t part, std::int64_t whole) {
    return fmt::format("[{:-<{}}]", std::string(kBarWidth * part / whole, '#'), kBarWidth);
  };

  std::string text = fmt::format("{:.0f} {}", scaled(done), name);
  if (const std::int64_t all = std::max(state.questions, state.questions_done); all > 0) {
    text = fmt::format("{} {}/{} questions, {}", bar(state.questions_done, all),
                       state.questions_done, all, text);
  } else if (state.total > 0) {
    text = fmt::format("{} {:.0f}/{:.0f} {}", bar(done, total), scaled(done), scaled(total), name);
  }
  if (state.worked > 0 && state.seconds > 0) {
    const double rate = scaled(state.worked) / state.seconds;
    text += fmt::format(", {:.1f}/s", rate);
    if (state.total > 0) text += fmt::format(", {} left", clock_time(scaled(total - done) / rate));
  }
  return text;
}

Progress::Progress(std::string label, ProgressUnit unit)
    : label_(std::move(label)), unit_(unit), on_terminal_(can_show_status_line()) {}

std::size_t Progress::add_stage() {
  const std::scoped_lock lock(mutex_);
  return stage_ = ++last_added_stage;
}

void Progress::expect_questions(std::int64_t count) {
  const std::scoped_lock lock(mutex_);
  state_.questions = std::max(state_.questions, count);
}

void Progress::finish_question(std::size_t stage) {
  const std::scoped_lock lock(mutex_);
  if (stage == stage_) ++state_.questions_done;
}

void Progress::add_to_total(std::int64_t change) {
  const std::scoped_lock lock(mutex_);
  state_.total += change;
}

void Progress::start_clock() {
  const std::scoped_lock lock(mutex_);
  shown_ = Clock::now();
  started_ =
      shown_ - std::chrono::round<Clock::duration>(std::chrono::duration<double>(state_.seconds));
}

void Progress::advance(std::int64_t amount) {
  const std::scoped_lock lock(mutex_);
  state_.worked += amount;
  state_.seconds = std::chrono::duration<double>(Clock::now() - started_).count();
  show_if_due();
}

void Progress::skip(std::int64_t amount) {
  const std::scoped_lock lock(mutex_);
  state_.skipped += amount;
  show_if_due();
}

ProgressState Progress::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

void Progress::show_if_due() {
  const bool serves_a_stage = stage_ == 0 && state_.total == 0 && unit_ == ProgressUnit::kPrompts;
  if ((stage_ > 0 || serves_a_stage) && stage_ != last_added_stage) return;
  if (Clock::now() - shown_ < (on_terminal_ ? 200ms : 15'000ms)) return;
  shown_ = Clock::now();
  const std::string line = label_ + " " + describe_progress(state_, unit_);
  if (on_terminal_) {
    show_status_line(fit_to_terminal(line));
  } else {
    log_info(line);
  }
}

}  // namespace kgprobe
