#include "model/kernels/smoothing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"
#include "model/kernels/quantisation.h"
#include "model/kernels/row_ops.h"
#include "stats/summary.h"

namespace kgprobe {
namespace {

constexpr double kTiny = 1e-30;

// A channel that was silent in the sample may not stay so.
void raise_the_quiet(std::vector<double>& squares) {
  const double floor = (0.1 * quantile(squares, 0.5)) + (0.001 * mean(squares)) + kTiny;
  for (double& square : squares) square += floor;
}

}  // namespace

std::vector<double> row_shares(Rows sample) {
  std::vector<double> shares(sample.count);
  for (std::size_t row = 0; row < sample.count; ++row) {
    for (const double value : sample[row]) shares[row] += value * value;
  }
  const double usual = std::max(quantile(shares, 0.5), kTiny);
  for (double& share : shares) share = usual / std::max(share, usual);
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

std::size_t rotated_size(std::size_t inputs) { return hwy::RoundUpTo(inputs, kRotationBlock); }

void Smoothing::transform_input(std::span<const float> x, std::span<float> out) const {
  rescale_row(x, centre.data(), input_factors.data(), out.data());
  std::ranges::fill(out.subspan(x.size()), 0.0F);
  rotate_blocks(out);
}

void Smoothing::transform_weights(std::span<const float> weights, std::span<float> out) const {
  // Unlike ranges::transform, which tests two ends, this is vectorised.
  for (std::size_t i = 0; i < weights.size(); ++i) out[i] = weights[i] * weight_factors[i];
  std::ranges::fill(out.subspan(weights.size()), 0.0F);
  rotate_blocks(out);
}

Smoothing fit_smoothing(Rows sample, std::vector<double> weight_squares) {
  const std::vector<double> shares = row_shares(sample);
  std::vector<double> centre(sample.width);
  std::vector<double> variances(sample.width);
  for (std::size_t row = 0; row < sample.count; ++row) {
    for (std::size_t i = 0; i < sample.width; ++i) centre[i] += shares[row] * sample[row][i];
  }
  for (std::size_t row = 0; row < sample.count; ++row) {
    for (std::size_t i = 0; i < sample.width; ++i) {
      variances[i] += shares[row] * (sample[row][i] - centre[i]) * (sample[row][i] - centre[i]);
    }
  }
  raise_the_quiet(variances);
  raise_the_quiet(weight_squares);

  Smoothing smoothing{
      .centre = {centre.begin(), centre.end()}, .input_factors = {}, .weight_factors = {}};
  // Without random signs, the rotation would gather what all channels share into one.
  Random signs(0);
  for (std::size_t i = 0; i < sample.width; ++i) {
    const double moved = std::pow(variances[i] / weight_squares[i], 0.25);
    const double unit =
        (signs.below(2) == 0 ? 1 : -1) / rotation_gain(i, smoothing.rotated_width());
    smoothing.input_factors.push_back(static_cast<float>(unit / moved));
    smoothing.weight_factors.push_back(static_cast<float>(unit * moved));
  }
  return smoothing;
}

}  // namespace kgprobe
