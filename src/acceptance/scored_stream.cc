#include "acceptance/scored_stream.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <utility>

#include "kgprobe/dataset/shards.h"
#include "kgprobe/model/precision_check.h"

namespace kgprobe {
namespace {

// The queue's backlog is the usual limit on reading ahead. This one matters when few prompts are
// new, and a batch would otherwise wait for thousands of cached records to fill it.
constexpr std::size_t kMaxWaitingPrompts = 4096;

class ScoredStream final : public RecordSource {
 public:
  ScoredStream(RecordStream input, const Model& model, ScoreQueue& queue, std::string check_field,
               TaskPlanner plan)
      : input_(std::move(input)),
        queue_(&queue),
        check_(model, queue),
        check_field_(std::move(check_field)),
        plan_(std::move(plan)) {}

  std::optional<Record> next() override {
    while (waiting_.empty() || !waiting_.front().tickets.empty()) {
      if (!under_way_.empty() && is_ready(*under_way_.front())) {
        finish_oldest_round();
      } else if (waiting_prompts_ >= kMaxWaitingPrompts || !start_next_record()) {
        if (waiting_.empty()) return std::nullopt;
        queue_->flush();
        finish_oldest_round();
      }
    }
    Waiting front = std::move(waiting_.front());
    waiting_.pop_front();
    waiting_prompts_ -= front.prompts + 1;
    front.task->finish(front.record);
    if (check_.is_needed() && waiting_.empty() && !start_next_record()) {
      front.record.set(check_field_, check_.measure().to_json());
    }
    return std::move(front.record);
  }

 private:
  struct Waiting {
    Record record;
    std::unique_ptr<ScoringTask> task;
    std::vector<ScoreRequest> requests{};
    std::vector<ScoreQueue::Ticket> tickets{};  // For this round; empty after the last.
    std::size_t prompts = 0;                    // In all its rounds.
  };

  static bool is_ready(const Waiting& waiting) {
    return std::ranges::all_of(waiting.tickets | std::views::reverse, [](const auto& ticket) {
      return ticket.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
  }

  bool start_next_record() {
    std::optional<Record> record = input_->next();
    if (!record) return false;
    ++records_seen_;
    records_to_come_ = static_cast<std::int64_t>(
        (record->count("of") - record->count("index") - 1) / shard_count(*record));
    std::unique_ptr<ScoringTask> task = plan_(*record);
    ++waiting_prompts_;
    start_round(waiting_.emplace_back(std::move(*record), std::move(task)));
    return true;
  }

  void start_round(Waiting& waiting) {
    waiting.requests = waiting.task->next_round();
    estimate_total(std::ssize(waiting.requests));
    waiting.tickets.clear();
    for (const ScoreRequest& request : waiting.requests) {
      waiting.tickets.push_back(queue_->submit(request));
    }
    waiting.prompts += waiting.tickets.size();
    waiting_prompts_ += waiting.tickets.size();
    if (!waiting.tickets.empty()) under_way_.push_back(&waiting);
  }

  // Waits for it, if need be.
  void finish_oldest_round() {
    Waiting& waiting = *under_way_.front();
    under_way_.pop_front();
    const bool takes_mean = waiting.task->takes_mean();
    std::vector<Logprobs> scores;
    for (std::size_t i = 0; i < waiting.tickets.size(); ++i) {
      Logprobs& logprobs = scores.emplace_back(waiting.tickets[i].get());
      if (takes_mean) divide_by_target_lengths(logprobs, waiting.requests[i]);
      check_.offer(waiting.requests[i], logprobs, takes_mean);
    }
    waiting.task->take_scores(std::move(scores));
    start_round(waiting);
  }

  // Takes the questions still to come to be like those so far.
  void estimate_total(std::int64_t more_prompts) {
    prompts_seen_ += more_prompts;
    const std::int64_t estimate =
        prompts_seen_ + (prompts_seen_ * records_to_come_ / records_seen_);
    queue_->progress().add_to_total(estimate - std::exchange(estimate_, estimate));
  }

  RecordStream input_;
  ScoreQueue* queue_;
  PrecisionCheck check_;
  std::string check_field_;
  TaskPlanner plan_;
  std::deque<Waiting> waiting_;
  std::deque<Waiting*> under_way_;  // Those with a round in the queue, in the queue's order.
  std::size_t waiting_prompts_ = 0;
  std::int64_t prompts_seen_ = 0;
  std::int64_t records_seen_ = 0;
  std::int64_t records_to_come_ = 0;
  std::int64_t estimate_ = 0;
};

}  // namespace

RecordStream score_tasks(RecordStream input, const Model& model, ScoreQueue& queue,
                         std::string check_field, TaskPlanner plan) {
  return std::make_unique<ScoredStream>(std::move(input), model, queue, std::move(check_field),
                                        std::move(plan));
}

}  // namespace kgprobe
