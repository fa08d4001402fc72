#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "model/kernels/main_directions.h"
#include "model/kernels/matmul.h"
#include "model/kernels/smoothing.h"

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

/// A linear layer as its checkpoint has it. It is read in slices, so that no whole copy is made.
struct StoredMatrix {
  std::size_t outputs = 0;
  std::size_t inputs = 0;
  /// Fills the rows with the weights of the outputs from `first` on.
  std::function<void(std::size_t first, Rows rows)> read;
  std::vector<float> bias{};                ///< May be empty.
  std::function<void()> when_read = [] {};  ///< Called after the last reading.
  /// In int8. It takes about 6% more time, and removes a third of a decoder's error.
  bool splits_off_directions = false;
  std::size_t readers = 1;  ///< How many threads may read and pack it at once.
};

struct OperandScratch {
  Scratch row;
  Scratch words;
  Scratch scales;
  Scratch exact;
};

/// A linear layer, ready for `multiply` on the CPU.
class PackedMatrix {
 public:
  PackedMatrix(StoredMatrix stored, Arithmetic arithmetic, WeightArena& arena);

  /// In int8, the weights stay in their checkpoint until they have seen typical inputs. One pass
  /// can thus calibrate a whole model, layer by layer, without a float32 copy of it.
  bool needs_calibration() const { return is_int8(arithmetic_) && !int8_; }
  void calibrate(Rows sample);

  Panels panels() const;
  /// x as these panels take it. Each row is treated alone, and so is the same in any batch.
  Operand prepare(Rows x, OperandScratch& scratch) const;

 private:
  /// What int8 needs beside the words.
  struct Int8Parts {
    Smoothing smoothing;
    std::optional<MainDirections> directions;
    std::size_t exact_depth = 0;
    AlignedFloats exact;  ///< The weights' parts along those directions, as panels.
    std::vector<float> scales;
    std::vector<std::int32_t> sums;
  };

  void for_each_slice(std::size_t begin, std::size_t end,
                      const std::function<void(std::size_t first, Rows rows)>& visit) const;
  void pack();
  void pack_outputs(std::size_t begin, std::size_t end);
  void quantise_slice(Int8Parts& parts, std::size_t first, Rows slice, Rows words,
                      OperandScratch& scratch);

  StoredMatrix stored_;
  Arithmetic arithmetic_;
  std::size_t depth_;
  std::shared_ptr<float> words_;
  std::vector<float> bias_;
  std::optional<Int8Parts> int8_;
};

}  // namespace kgprobe
