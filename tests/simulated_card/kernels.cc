#include "simulated_card/kernels.h"

#include <set>

#include "model/cuda/device/attention.h"
#include "model/cuda/device/rows.h"
#include "model/cuda/source.h"
#include "simulated_card/card.h"

namespace kgprobe::simulated {
namespace {

using cuda::Offset;

// The memory that one launch reads and writes. As for ATen's operations, a byte that several
// threads read counts once: the card's caches serve the rest.
template <typename T>
class Traffic {
 public:
  explicit Traffic(const Launch& launch)
      : gpu_(launch.gpu), rows_(launch.blocks_x), key_heads_(launch.blocks_y) {}

  void add(const cuda::NormArguments& given) const {
    matrix<float>(given.rows, rows_, given.width, given.stride, given.pending == nullptr ? 1 : 2);
    matrix<T>(given.pending, rows_, given.width, given.width);
    list(given.gain, given.width);
    given.is_out_float ? matrix<float>(given.out, rows_, given.width, given.out_stride)
                       : matrix<T>(given.out, rows_, given.width, given.out_stride);
  }

  void add(const cuda::ActivateArguments& given) const {
    matrix<T>(given.rows, rows_, given.width, given.stride, 2);
    if (given.is_gated)
      matrix<T>(static_cast<T*>(given.rows) + given.width, rows_, given.width, given.stride);
  }

  void add(const cuda::RotateArguments& given) const {
    matrix<T>(given.rows, given.row_count, Offset{given.heads} * given.head_width, given.stride, 2);
    matrix<float>(given.angles, given.row_count, given.head_width, given.angle_stride);
    list(given.gain, given.head_width);
  }

  void add(const cuda::PickArguments& given) const {
    list(given.logits, rows_ * given.vocabulary);
    list(given.first_picks, rows_ + 1);
    const int first = given.first_picks[0];
    list(given.tokens + first, given.first_picks[rows_] - first);
    list(given.out + first, given.first_picks[rows_] - first);
  }

  void add(const cuda::StoreArguments& given) const {
    matrix<T>(given.keys, rows_, given.width, given.key_stride);
    matrix<T>(given.values, rows_, given.width, given.value_stride);
    list(given.slots, rows_);
    for (Offset row = 0; row < rows_; ++row) {
      for (const int plane : {0, 1})
        list(row_in(0, given.slots[row], (2 * given.layer) + plane, given.width), given.width);
    }
  }

  void add(const cuda::AttendArguments& given) const {
    const Offset key_width = key_heads_ * given.head_width;
    const Offset width = key_width * given.heads_per_key;
    matrix<T>(given.queries, given.query_rows, width, given.query_stride);
    matrix<T>(given.out, given.query_rows, width, given.out_stride);
    list(given.positions, given.query_rows);
    list(given.bias, key_heads_ * given.heads_per_key * ((2 * given.reach) + 1));
    list(given.tiles, rows_);
    std::set<std::tuple<cuda::Address, int, int, int>> spans;
    for (Offset tile = 0; tile < rows_; ++tile) {
      const cuda::KeyRun* run = given.runs + given.tiles[tile].first_run;
      for (int left = given.tiles[tile].count; left > 0; left -= run++->count) {
        list(run, 1);
        spans.emplace(run->first.block, run->first.capacity, run->first.row,
                      run->first.row + run->count);
      }
    }
    cuda::CacheSlot next{};  // The first row that is not yet counted.
    for (const auto& [block, capacity, begin, end] : spans) {
      next = {block, capacity, block == next.block ? std::max(next.row, begin) : begin};
      if (next.row >= end) continue;
      matrix<T>(row_in(given.keys, next, 2 * given.layer, given.key_stride), end - next.row,
                key_width, given.key_stride);
      matrix<T>(row_in(given.values, next, (2 * given.layer) + 1, given.value_stride),
                end - next.row, key_width, given.value_stride);
      next.row = end;
    }
  }

 private:
  static const T* row_in(cuda::Address base, const cuda::CacheSlot& slot, Offset plane,
                         Offset stride) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const T*>(base + slot.block) +
           (((plane * slot.capacity) + slot.row) * stride);
  }

  template <typename Element>
  void matrix(const void* start, Offset rows, Offset width, Offset stride, int times = 1) const {
    if (start == nullptr) return;
    check_access(gpu_, start, (((rows - 1) * stride) + width) * sizeof(Element));
    counts().other_bytes += static_cast<double>(times * rows * width * sizeof(Element));
  }

  template <typename Element>
  void list(const Element* start, Offset count) const {
    matrix<Element>(start, 1, count, 0);
  }

  int gpu_;
  Offset rows_;
  Offset key_heads_;
};

template <typename T, int kWidth, typename Arguments>
void launch_kernel(const Launch& launch) {
  const Arguments given = *static_cast<const Arguments*>(launch.arguments);
  Traffic<T>(launch).add(given);
  if (skips_arithmetic()) return;
  // With its name as the fault, a kernel leaves out its last block.
  const int blocks_x = launch.blocks_x - (settings().fault == Arguments::kName ? 1 : 0);
  run_grid(blocks_x, launch.blocks_y, launch.threads, [&] { cuda::run<T, kWidth>(given); });
}

template <typename T, int kWidth = cuda::kMinHeadWidth>
void add_variants(std::map<std::string, Kernel>& kernels) {
  const cuda::Variant variant{!cuda::kIsFloat<T>, kWidth};
  cuda::for_each_kernel([&]<typename Arguments>(const Arguments&) {
    kernels[variant.name_of(Arguments::kName)] = {Arguments::kMaxThreads,
                                                  launch_kernel<T, kWidth, Arguments>};
  });
  if constexpr (kWidth < cuda::kMaxHeadWidth) add_variants<T, 2 * kWidth>(kernels);
}

}  // namespace

const std::map<std::string, Kernel>& all_kernels() {
  static const auto kKernels = [] {
    std::map<std::string, Kernel> kernels;
    add_variants<cuda::Float32>(kernels);
    add_variants<cuda::Bfloat16>(kernels);
    return kernels;
  }();
  return kKernels;
}

}  // namespace kgprobe::simulated
