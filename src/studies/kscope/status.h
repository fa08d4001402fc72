#pragma once

#include <map>
#include <mutex>

#include "dataset/contexts.h"
#include "engine/runner.h"
#include "studies/kscope/fields.h"
#include "studies/kscope/status_test.h"

namespace kgprobe {

/// One context's entry in a record's `samples`, checked.
struct Sampled {
  Tally tally;  ///< Choices with the same text count as one option.
  /// For each choice or cluster, its option in the tally.
  std::vector<std::size_t> option_of{};
  std::size_t truncated = 0;
  std::size_t failed = 0;
  bool has_key = true;
};

Sampled read_sampled(const Record& record, const std::string& context,
                     const ContextSamples& samples);
/// An empty tally for the record's choices.
Sampled options_of(const Record& record, std::size_t choice_count);

/// Whether a tally that tests as absent may do so only because `lost` responses are missing from
/// it: they are the majority, or it would not be absent had they given the commonest answer.
bool is_absent_by_loss(Tally tally, std::size_t lost, StatusTest& test);

/// Whether its responses are too few for the test, or those that were lost could have changed its
/// status by all being invalid, or all giving one of its two commonest answers.
bool is_in_doubt(const Sampled& sampled, StatusTest& test);

/// Adds `status`. For one thread.
RecordChange classify(const StatusOptions& options);

/// Says when further responses to a multiple-choice question cannot matter. Thread-safe.
class EarlyStop {
 public:
  explicit EarlyStop(const StatusOptions& options) : test_(options) {}

  /// Whether the status stays the same however up to `remaining` more responses fall. It tries them
  /// all, and says no if they are too many.
  bool is_settled(const Tally& tally, std::size_t remaining);
  /// How many to draw before it is worth asking again.
  std::size_t next_draws(const Tally& tally, std::size_t remaining);

 private:
  bool survives_extremes(const Tally& tally, std::size_t remaining);

  std::mutex mutex_;
  StatusTest test_;
  std::map<Counts, bool> known_;
};

}  // namespace kgprobe
