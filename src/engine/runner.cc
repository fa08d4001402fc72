#include "engine/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>
#include <utility>

#include "base/held_warnings.h"
#include "base/input_pipe.h"
#include "base/log.h"
#include "base/strings.h"
#include "dataset/shards.h"
#include "kgprobe/model/machine.h"

namespace kgprobe {
namespace {

// The queue's backlog is the usual limit on reading ahead. This one matters when few prompts are
// new, and a batch would otherwise wait for thousands of cached records to fill it.
constexpr std::size_t kMaxWaitingPrompts = 4096;

// Reading and writing the records is serial, so more would only take memory.
constexpr std::size_t kMaxFeeders = 16;

// A record goes through steps, which the feeders run: one before each round, and one after the
// last. The calling thread takes their results in the order in which it posted them, so that the
// queue and the user see what one thread would have done.
class StageRunner final : public RecordSource {
 public:
  StageRunner(RecordStream input, StageWork work, TaskPlanner plan)
      : input_(std::move(input)), work_(std::move(work)), plan_(std::move(plan)) {
    if (work_.scorer == nullptr) {
      feeders_ = &own_threads_.emplace(work_.at_once + (work_.at_once > 1 ? 1 : 0));
      most_steps_ = work_.at_once;
      questions_.add_stage();
      return;
    }
    queue_ = &work_.scorer->queue();
    stage_ = queue_->progress().add_stage();
    feeders_ = &queue_->feeders(
        std::min(work_.scorer->options().threads.value_or(cores_at_hand()), kMaxFeeders));
    // Records differ in size, so each helper has a few in store.
    most_steps_ = 1 + (4 * (feeders_->threads() - 1));
  }
  StageRunner(const StageRunner&) = delete;
  StageRunner& operator=(const StageRunner&) = delete;
  ~StageRunner() override {
    for (const Waiting* waiting : with_feeders_) feeders_->wait(waiting->step);
  }

  std::optional<Record> next() override {
    while (waiting_.empty() || !waiting_.front().is_finished) {
      if (advance()) continue;
      log_shortfalls();
      return std::nullopt;
    }
    Record record = std::move(waiting_.front().record);
    waiting_prompts_ -= waiting_.front().prompts + 1;
    waiting_.pop_front();
    if (waiting_.empty()) last_warnings_.release();
    if (work_.check && work_.check->is_needed() && waiting_.empty() && !start_next_record())
      record.set(*work_.check_field, work_.check->measure());
    return record;
  }

 private:
  struct Waiting {
    std::size_t place = 0;
    Record record{};
    std::int64_t records_to_come = 0;
    std::size_t prompts = 0;  // In all its rounds.
    bool is_finished = false;
    std::future<void> step{};
    // While a step runs, these and the record are its own.
    std::unique_ptr<Task> task{};
    HeldWarnings warnings{};
    Shortfalls shortfalls{};
    std::vector<ScoreRequest> requests{};  // For this round; empty after the last.
    ScoreQueue::Lookup lookup{};
    std::vector<ScoreQueue::Ticket> tickets{};
  };

  struct Affected {
    std::size_t count = 0;
    std::string first;
  };

  void log_shortfalls() {
    for (const auto& [shortfall, affected] : std::exchange(affected_, {})) {
      log_warning(fmt::format("{}: {} ({}, from {})", work_.name, shortfall,
                              counted(affected.count, "question"), affected.first));
    }
  }

  static bool is_ready(const Waiting& waiting) {
    return std::ranges::all_of(waiting.tickets | std::views::reverse, is_done<ScoreQueue::Ticket>);
  }

  // Does one thing, and waits only if there is nothing else to do. Returns false at the end.
  bool advance() {
    if (!under_way_.empty() && is_ready(*under_way_.front())) {
      finish_oldest_round();
    } else if (should_read()) {
      start_next_record();
    } else if (!with_feeders_.empty()) {
      finish_oldest_step();
    } else if (failure_) {
      std::rethrow_exception(failure_);
    } else if (!under_way_.empty()) {
      queue_->flush();
      finish_oldest_round();
    } else {
      return false;
    }
    return true;
  }

  bool should_read() const {
    if (has_input_ended_ || failure_ || waiting_prompts_ >= kMaxWaitingPrompts) return false;
    if (with_feeders_.empty()) return true;
    return with_feeders_.size() < most_steps_ && !is_done(with_feeders_.front()->step) &&
           !may_wait_for_input();
  }

  bool start_next_record() {
    if (has_input_ended_) return false;
    Waiting& waiting = waiting_.emplace_back(records_read_++);
    TaskMaker make_task;
    const auto read = [&] { make_task = read_into(waiting); };
    try {
      with_feeders_.empty() ? read() : waiting.warnings.hold_during(read);
    } catch (...) {
      // The records before it may have errors of their own, which come first.
      make_task = [error = std::current_exception()]() -> std::unique_ptr<Task> {
        std::rethrow_exception(error);
      };
      has_input_ended_ = true;
    }
    if (!make_task) {
      last_warnings_ = std::move(waiting.warnings);
      waiting_.pop_back();
      has_input_ended_ = true;
      return false;
    }
    ++waiting_prompts_;
    start_step(waiting, [&waiting, make = std::move(make_task)] { waiting.task = make(); });
    return true;
  }

  // Empty at the end of the input.
  TaskMaker read_into(Waiting& waiting) {
    std::optional<Record> next = input_->next();
    if (!next) return nullptr;
    const Record& record = waiting.record = std::move(*next);
    waiting.records_to_come = static_cast<std::int64_t>(
        (record.count("of") - record.count("index") - 1) / shard_count(record));
    return plan_(record);
  }

  // `begin` brings the task up to date. Then the step prepares a round, or completes the record.
  void start_step(Waiting& waiting, std::function<void()> begin) {
    waiting.step = feeders_->post([&waiting, queue = queue_, begin = std::move(begin)] {
      waiting.warnings.hold_during([&] {
        begin();
        waiting.requests = waiting.task->next_round();
        if (waiting.requests.empty()) {
          std::exchange(waiting.task, nullptr)->finish(waiting.record, waiting.shortfalls);
        } else {
          waiting.lookup = queue->look_up(waiting.requests);
        }
      });
    });
    with_feeders_.push_back(&waiting);
  }

  // Waits for it, if need be. An error ends the reading, and is thrown once the earlier records
  // have got as far as they can without waiting for the model.
  void finish_oldest_step() {
    Waiting& waiting = *with_feeders_.front();
    feeders_->wait(waiting.step);
    with_feeders_.pop_front();
    if (failure_ && waiting.place > failed_place_) return;
    waiting.warnings.release();
    try {
      waiting.step.get();
    } catch (...) {
      failure_ = std::current_exception();
      failed_place_ = waiting.place;
      return;
    }
    for (const std::string& shortfall : waiting.shortfalls) {
      Affected& affected = affected_[shortfall];
      if (affected.count++ == 0) affected.first = waiting.record.origin;
    }
    if (queue_ != nullptr) {
      submit_round(waiting);
      return;
    }
    waiting.is_finished = true;
    if (++records_seen_ == 1) questions_.add_to_total(waiting.records_to_come + 1);
    questions_.advance(1);
  }

  void submit_round(Waiting& waiting) {
    if (waiting.prompts == 0) {
      ++records_seen_;
      records_to_come_ = waiting.records_to_come;
      if (records_seen_ == 1) queue_->progress().expect_questions(records_to_come_ + 1);
    }
    estimate_total(std::ssize(waiting.requests));
    waiting.is_finished = waiting.requests.empty();
    if (waiting.is_finished) {
      queue_->progress().finish_question(stage_);
      return;
    }
    waiting.tickets = queue_->submit_all(std::move(waiting.lookup));
    waiting.prompts += waiting.tickets.size();
    waiting_prompts_ += waiting.tickets.size();
    under_way_.push_back(&waiting);
  }

  // Waits for it, if need be.
  void finish_oldest_round() {
    Waiting& waiting = *under_way_.front();
    under_way_.pop_front();
    const bool takes_mean = waiting.task->takes_mean();
    std::vector<PromptScores> scores(waiting.tickets.size());
    for (std::size_t i = 0; i < waiting.tickets.size(); ++i) {
      Logprobs& logprobs = scores[i].logprobs;
      try {
        logprobs = waiting.tickets[i].get();
      } catch (const PromptRefused& refusal) {
        scores[i].unmeasured = refusal.what();
        continue;
      }
      scores[i].unlisted = UnlistedLetters::take_from(logprobs, waiting.requests[i].targets.size());
      if (takes_mean) divide_by_target_lengths(logprobs, waiting.requests[i]);
      if (work_.check) work_.check->offer(waiting.requests[i], logprobs, takes_mean);
    }
    start_step(waiting, [&waiting, scores = std::move(scores)]() mutable {
      waiting.tickets.clear();
      waiting.task->take_scores(std::move(scores));
    });
  }

  // For the time left. Takes the questions still to come to be like those so far.
  void estimate_total(std::int64_t more_prompts) {
    prompts_seen_ += more_prompts;
    const std::int64_t estimate =
        prompts_seen_ + (prompts_seen_ * records_to_come_ / records_seen_);
    queue_->progress().add_to_total(estimate - std::exchange(estimate_, estimate));
  }

  RecordStream input_;
  StageWork work_;
  TaskPlanner plan_;
  ScoreQueue* queue_ = nullptr;
  std::optional<ThreadPool> own_threads_;
  ThreadPool* feeders_ = nullptr;
  std::size_t most_steps_ = 1;
  std::size_t stage_ = 0;
  Progress questions_{work_.name, ProgressUnit::kQuestions};  // A queue shows its prompts instead.
  std::map<std::string, Affected> affected_;
  std::deque<Waiting> waiting_;
  std::deque<Waiting*> with_feeders_;  // Those with a step, in the order posted.
  std::deque<Waiting*> under_way_;     // Those with a round in the queue, in the queue's order.
  std::size_t records_read_ = 0;
  bool has_input_ended_ = false;
  HeldWarnings last_warnings_;  // From the read that found the end.
  std::exception_ptr failure_;
  std::size_t failed_place_ = 0;
  std::size_t waiting_prompts_ = 0;
  std::int64_t prompts_seen_ = 0;
  std::int64_t records_seen_ = 0;
  std::int64_t records_to_come_ = 0;
  std::int64_t estimate_ = 0;
};

class ChangeTask final : public Task {
 public:
  explicit ChangeTask(RecordChange change) : change_(std::move(change)) {}

  void finish(Record& record, Shortfalls& shortfalls) override { change_(record, shortfalls); }

 private:
  RecordChange change_;
};

}  // namespace

RecordStream run_tasks(RecordStream input, StageWork work, TaskPlanner plan) {
  return std::make_unique<StageRunner>(std::move(input), std::move(work), std::move(plan));
}

TaskMaker changing(RecordChange change) {
  return [change = std::move(change)] { return std::make_unique<ChangeTask>(change); };
}

RecordStream change_records(RecordStream input, StageWork work, RecordChange change) {
  return run_tasks(std::move(input), std::move(work), [change = std::move(change)](const Record&) {
    return changing(std::cref(change));
  });
}

}  // namespace kgprobe
