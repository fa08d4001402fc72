#include "model/decoder/experts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/kernels/packed_matrix.h"
#include "model/kernels/upload.h"

namespace kgprobe {
namespace {

// A route is a pair of a row and one of its experts. They are sorted by expert.
struct Routes {
  std::vector<std::int64_t> firsts;  // Each expert's first route, and one more.
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> by_rank;  // [per token, rows]: the route to each row's nth expert.
  at::Tensor shares;                  // [routes, 1]
};

struct RoutedRow {
  std::int32_t expert = 0;
  float share = 0;
};

// The likeliest first. Logits that are not numbers give shares that are not either.
std::vector<RoutedRow> choose_experts(std::span<const float> logits, const ExpertsConfig& config) {
  std::vector<std::int32_t> order(logits.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); }))
    return std::vector<RoutedRow>(config.per_token, {.share = NAN});
  std::ranges::partial_sort(order, order.begin() + config.per_token, {}, [&](std::int32_t expert) {
    return std::pair(-logits[expert], expert);
  });
  const auto power = [&](std::int32_t expert) {
    return std::exp(logits[expert] - logits[order[0]]);
  };
  double total = 0;
  for (const std::int32_t expert :
       std::span(order).first(config.normalises_shares ? config.per_token : config.count))
    total += power(expert);
  std::vector<RoutedRow> chosen;
  for (const std::int32_t expert : std::span(order).first(config.per_token))
    chosen.push_back({expert, static_cast<float>(power(expert) / total)});
  return chosen;
}

Routes plan_routes(const at::Tensor& logits, const ExpertsConfig& config) {
  const at::Tensor on_host = logits.cpu();
  const std::int64_t rows = on_host.size(0);
  const std::int64_t count = rows * config.per_token;
  Routes routes{std::vector<std::int64_t>(config.count + 1), std::vector<std::int32_t>(count),
                std::vector<std::int32_t>(count),
                staging_for(logits.device(), {count, 1}, at::kFloat)};
  std::vector<RoutedRow> chosen;
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::span own(on_host.data_ptr<float>() + (row * on_host.stride(0)), config.count);
    for (const RoutedRow& one : choose_experts(own, config))
      ++routes.firsts[chosen.emplace_back(one).expert + 1];
  }
  std::partial_sum(routes.firsts.begin(), routes.firsts.end(), routes.firsts.begin());
  std::vector<std::int64_t> next = routes.firsts;
  auto* const shares = routes.shares.data_ptr<float>();
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t route = next[chosen[i].expert]++;
    const std::int64_t row = i / config.per_token;
    routes.rows[route] = static_cast<std::int32_t>(row);
    routes.by_rank[(i % config.per_token * rows) + row] = static_cast<std::int32_t>(route);
    shares[route] = chosen[i].share;
  }
  routes.shares = send(routes.shares, logits.device());
  return routes;
}

}  // namespace

void MixtureOfExperts::add(const Normed& x, const ExpertsWeights& weights, Residual& sum) {
  const std::int64_t rows = x.rows.size(0);
  const at::Tensor logits = logit_buffer_.block(rows, config_.count, kernels_->floats());
  kernels_->logits(normalise(*kernels_, x, row_buffer_), weights.router, 0, logits);
  const Routes routes = plan_routes(logits, config_);
  for (const FeedForwardWeights& expert : weights.experts) calibrate(x, expert);

  const at::Tensor inputs = gather(*kernels_, x.rows, routes.rows, input_buffer_);
  const at::Tensor outputs =
      output_buffer_.block(inputs.size(0), inputs.size(1), kernels_->floats()).zero_();
  for (std::int64_t expert = 0; expert < config_.count; ++expert) {
    const std::int64_t first = routes.firsts[expert];
    const std::int64_t count = routes.firsts[expert + 1] - first;
    if (count == 0) continue;
    Residual own(outputs.narrow(0, first, count));
    kernels_->add_feed_forward({inputs.narrow(0, first, count), x.gain, x.epsilon, x.bias},
                               weights.experts[expert], own);
    own.rows();
  }
  // Rank by rank, so that a row's sum has one order in any batch.
  outputs.mul_(routes.shares);
  for (std::int64_t rank = 0; rank < config_.per_token; ++rank) {
    const auto own = std::span(routes.by_rank).subspan(rank * rows, rows);
    sum.rows().add_(gather(*kernels_, outputs, own, input_buffer_));
  }
}

// On all the rows, since the calibration's few prompts send some experts few or none.
void MixtureOfExperts::calibrate(const Normed& x, const FeedForwardWeights& expert) {
  if (!expert.in.packed || !expert.in.packed->needs_calibration()) return;
  Residual unused(output_buffer_.block(x.rows.size(0), x.rows.size(1), kernels_->floats()).zero_());
  kernels_->add_feed_forward(x, expert, unused);
}

}  // namespace kgprobe
