#include <algorithm>
#include <new>
#include <utility>

#include "base/huge_pages.h"
#include "model/kernels/packed_matrix.h"
#include "model/kernels/rows.h"

namespace kgprobe {

std::shared_ptr<float> WeightArena::take(std::size_t floats) {
  constexpr std::align_val_t kPageBytes{kHugePageBytes};
  constexpr std::size_t kBlockFloats = std::size_t{64} << 20U;  // Pages never touched cost nothing.
  floats = hwy::RoundUpTo(floats, kLineFloats);
  if (floats_left_ < floats) {
    floats_left_ = std::max(floats, kBlockFloats);
    rest_.reset(static_cast<float*>(operator new(floats_left_ * sizeof(float), kPageBytes)),
                [](float* block) { operator delete(block, kPageBytes); });
    prefer_huge_pages(rest_.get(), floats_left_ * sizeof(float));
  }
  floats_left_ -= floats;
  return std::exchange(rest_, {rest_, rest_.get() + floats});
}

}  // namespace kgprobe
