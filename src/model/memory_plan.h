#pragma once

#include "model/local_models.h"

// What a model takes of a device's memory, and so how large its batches may be.
namespace kgprobe {

/// The scoring threads of one replica. On a GPU each has its own stream, so that one's transfers
/// and host work overlap the other's kernels.
std::size_t workers_per_replica(const LocalModel& model);
/// The prompt tokens in a batch, if memory allows.
std::size_t wanted_batch_tokens(const LocalModel& model);

struct MemoryEstimate {
  std::size_t usual = 0;  ///< With batches as wanted.
  std::size_t least = 0;  ///< With the smallest that are of use.
};

/// For scoring, on one device.
MemoryEstimate estimate_memory(const LocalModel& model);

/// The tokens, of prompts and targets, that a batch may have when each worker has so many bytes.
std::size_t batch_tokens_within(std::size_t bytes, const LocalModel& model, bool is_tuned);
/// The tokens whose keys and values one sampling worker can keep in so many bytes, while it writes
/// that many replies.
std::size_t cached_tokens_within(std::size_t bytes, const LocalModel& model, bool is_tuned,
                                 std::size_t replies);

}  // namespace kgprobe
