#include "acceptance/scored_stream.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace kgprobe {
namespace {

// The queue's backlog is the usual limit on reading ahead. This one matters when few prompts are
// new, and a batch would otherwise wait for thousands of cached records to fill it.
constexpr std::size_t kMaxWaitingPrompts = 4096;

class ScoredStream final : public RecordSource {
 public:
  ScoredStream(RecordStream input, ScoreQueue& queue,
               std::function<ScoringTask(const Record&)> plan)
      : input_(std::move(input)), queue_(&queue), plan_(std::move(plan)) {}

  std::optional<Record> next() override {
    while (waiting_.empty() || !is_ready(waiting_.front())) {
      if (waiting_prompts_ < kMaxWaitingPrompts && submit_next()) continue;
      if (waiting_.empty()) return std::nullopt;
      queue_->flush();
      break;
    }
    Waiting front = std::move(waiting_.front());
    waiting_.pop_front();
    waiting_prompts_ -= front.tickets.size() + 1;
    front.task.finish(front.record, collect(front));
    return std::move(front.record);
  }

 private:
  struct Waiting {
    Record record;
    ScoringTask task;
    std::vector<ScoreQueue::Ticket> tickets{};
  };

  static bool is_ready(const Waiting& waiting) {
    return std::ranges::all_of(waiting.tickets, [](const ScoreQueue::Ticket& ticket) {
      return ticket.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
  }

  static std::vector<Logprobs> collect(const Waiting& waiting) {
    std::vector<Logprobs> scores;
    for (std::size_t i = 0; i < waiting.tickets.size(); ++i) {
      Logprobs& logprobs = scores.emplace_back(waiting.tickets[i].get());
      if (waiting.task.takes_mean) divide_by_target_lengths(logprobs, waiting.task.requests[i]);
    }
    return scores;
  }

  bool submit_next() {
    std::optional<Record> record = input_->next();
    if (!record) return false;
    ScoringTask task = plan_(*record);
    estimate_total(*record, std::ssize(task.requests));
    Waiting& waiting = waiting_.emplace_back(std::move(*record), std::move(task));
    for (const ScoreRequest& request : waiting.task.requests) {
      waiting.tickets.push_back(queue_->submit(request));
    }
    waiting_prompts_ += waiting.tickets.size() + 1;
    return true;
  }

  // Takes the questions still to come to be like those so far.
  void estimate_total(const Record& record, std::int64_t prompts) {
    prompts_seen_ += prompts;
    ++records_seen_;
    const auto to_come = static_cast<std::int64_t>(record.count("of") - record.count("index") - 1);
    const std::int64_t estimate = prompts_seen_ + (prompts_seen_ * to_come / records_seen_);
    queue_->progress().add_to_total(estimate - std::exchange(estimate_, estimate));
  }

  RecordStream input_;
  ScoreQueue* queue_;
  std::function<ScoringTask(const Record&)> plan_;
  std::deque<Waiting> waiting_;
  std::size_t waiting_prompts_ = 0;
  std::int64_t prompts_seen_ = 0;
  std::int64_t records_seen_ = 0;
  std::int64_t estimate_ = 0;
};

}  // namespace

RecordStream score_tasks(RecordStream input, ScoreQueue& queue,
                         std::function<ScoringTask(const Record&)> plan) {
  return std::make_unique<ScoredStream>(std::move(input), queue, std::move(plan));
}

}  // namespace kgprobe
