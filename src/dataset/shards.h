#pragma once

#include <vector>

#include "dataset/record_stream.h"

namespace kgprobe {

/// The records whose `index` leaves this remainder.
struct Shard {
  std::size_t index = 0;
  std::size_t of = 1;
};

/// Keeps the shard's records, and marks each with `shard`. `inputs` stands for the files that they
/// came from, and is empty for a pipe.
RecordStream take_shard(RecordStream input, Shard shard, std::string inputs);

/// How many shards the record's run has; 1 if it has none.
std::size_t shard_count(const Record& record);

/// The records that an unsharded run would have given. Throws InputError for a shard that is
/// missing, repeated, incomplete, or made from other inputs or settings.
RecordStream merge_shards(std::vector<RecordStream> shards);

}  // namespace kgprobe
