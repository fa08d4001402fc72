#pragma once

#include "model/decoder/config.h"
#include "model/forward.h"

namespace kgprobe {

struct ExpertsWeights {
  Matrix router;
  std::vector<FeedForwardWeights> experts;
};

/// A feed-forward block in which a router picks a few experts for each row, and mixes their
/// outputs. The choice is made on the host, so on a GPU each such layer waits for the card once.
class MixtureOfExperts {
 public:
  MixtureOfExperts(const ExpertsConfig& config, Kernels& kernels)
      : config_(config), kernels_(&kernels) {}

  /// As Kernels::add_feed_forward.
  void add(const Normed& x, const ExpertsWeights& weights, Residual& sum);

 private:
  void calibrate(const Normed& x, const FeedForwardWeights& expert);

  ExpertsConfig config_;
  Kernels* kernels_;
  Buffer row_buffer_;
  Buffer logit_buffer_;
  Buffer input_buffer_;
  Buffer output_buffer_;
};

}  // namespace kgprobe
