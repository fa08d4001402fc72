#include "model/batch_splitter.h"

#include <algorithm>

#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {

std::vector<Logprobs> BatchSplitter::score(std::span<const ScoreRequest> batch,
                                           const Attempt& attempt) {
  std::vector<Logprobs> scores;
  while (scores.size() < batch.size()) {
    const std::size_t size = std::min(batch.size() - scores.size(), most_requests_.load());
    if (const auto part = attempt(batch.subspan(scores.size(), size))) {
      scores.insert(scores.end(), part->begin(), part->end());
    } else if (size == 1) {
      throw OutOfDeviceMemory(
          "the GPU has too little memory for even one prompt; use --dtype bfloat16, a larger GPU, "
          "or --device cpu");
    } else {
      most_requests_ = size / 2;
      log_warning("the GPU ran out of memory; batches now hold at most " +
                  counted(size / 2, "prompt"));
    }
  }
  return scores;
}

}  // namespace kgprobe
