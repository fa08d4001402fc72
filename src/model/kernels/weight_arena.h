#pragma once

#include <cstddef>
#include <memory>

namespace kgprobe {

/// Hands out memory in huge pages. Every batch reads all the weights, and with small pages it would
/// miss the TLB every 4 KB.
class WeightArena {
 public:
  /// Starts on a cache line, and may outlive the arena.
  std::shared_ptr<float> take(std::size_t floats);

 private:
  std::shared_ptr<float> rest_;
  std::size_t floats_left_ = 0;
};

}  // namespace kgprobe
