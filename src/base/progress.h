#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace kgprobe {

struct ProgressState {
  std::int64_t worked = 0;
  std::int64_t skipped = 0;  ///< Done without work, so no part of the rate.
  std::int64_t total = 0;    ///< May be an estimate; 0 if unknown.
  double seconds = 0;
  /// A stage's prompts are only known as it goes, so its bar is of its questions, which are not.
  std::int64_t questions_done = 0;
  std::int64_t questions = 0;
};

enum class ProgressUnit { kPrompts, kBytes, kQuestions };

/// "[####------] 4/10 questions, 400 prompts, 40.0/s, 0:15 left"
std::string describe_progress(const ProgressState& state, ProgressUnit unit);

/// Shows progress on stderr: a bar on a terminal, else a line now and then. Thread-safe.
class Progress {
 public:
  Progress(std::string label, ProgressUnit unit);

  /// Numbers a stage that is about to start. Of those that run at once, only the last is shown.
  std::size_t add_stage();
  void expect_questions(std::int64_t count);
  void finish_question(std::size_t stage);

  /// `change` may be negative, when an estimate falls.
  void add_to_total(std::int64_t change);
  /// Call when work begins or resumes. The rate leaves out the time since the last work.
  void start_clock();
  void advance(std::int64_t amount);
  void skip(std::int64_t amount);

  ProgressState state() const;

 private:
  using Clock = std::chrono::steady_clock;

  void show_if_due();

  mutable std::mutex mutex_;
  std::string label_;
  ProgressUnit unit_;
  bool on_terminal_;
  ProgressState state_;
  std::size_t stage_ = 0;
  Clock::time_point started_ = Clock::now();
  Clock::time_point shown_ = Clock::now();
};

}  // namespace kgprobe
