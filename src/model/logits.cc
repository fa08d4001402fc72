#include <ATen/ops/_softmax.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>

#include <algorithm>

#include "model/forward.h"
#include "model/kernels/spare_cores.h"
#include "model/kernels/upload.h"
#include "model/local_network.h"

namespace kgprobe {
namespace {

constexpr std::int64_t kPassTokens = 512;
constexpr std::int64_t kLogitRows = 96;

[[noreturn]] void reject_logits() {
  throw std::runtime_error(
      "the model's logits are not finite numbers; its weights are damaged or its activations "
      "overflow, so download the checkpoint again, or use --dtype float32");
}

// Keeps the fewest likeliest tokens that reach top_p. A few hundred nearly always do, which spares
// a CPU sorting the vocabulary. A GPU sorts it sooner than it would wait to find out.
void keep_nucleus(const at::Tensor& probs, double top_p) {
  at::Tensor likeliest;
  if (probs.is_cpu())
    likeliest = std::get<0>(probs.topk(std::min<std::int64_t>(256, probs.size(1)), 1));
  if (!likeliest.defined() || likeliest.sum(1).min().item<double>() < top_p + 1e-4) {
    likeliest = std::get<0>(probs.sort(1, /*descending=*/true));
  }
  const at::Tensor last =
      likeliest.cumsum(1).lt(top_p).sum(1, /*keepdim=*/true).clamp_max(likeliest.size(1) - 1);
  probs.masked_fill_(probs.lt(likeliest.gather(1, last)), 0);
}

// For rows with the same decoding; -1 where the logits are not numbers.
at::Tensor draw_alike(const at::Tensor& logits, std::span<const Draw> draws) {
  const Decoding& decoding = *draws.front().decoding;
  if (decoding.temperature == 0) {
    const auto best = logits.max(1);
    return at::where(std::get<0>(best).isfinite(), std::get<1>(best), -1);
  }
  if (decoding.temperature != 1) logits.div_(decoding.temperature);
  const at::Tensor probs = at::_softmax(logits, 1, /*half_to_float=*/false);
  if (decoding.top_p < 1) keep_nucleus(probs, decoding.top_p);
  const at::Tensor uniforms = staging_for(probs.device(), {std::ssize(draws)}, at::kFloat);
  // Short of 1 by more than rounding, so that the point lies within the total.
  std::ranges::transform(draws, uniforms.data_ptr<float>(), [](const Draw& draw) {
    return static_cast<float>(std::min(draw.uniform, 1 - 2e-7));
  });
  const at::Tensor totals = probs.cumsum_(1).select(1, -1);
  const at::Tensor points = send(uniforms, probs.device()).mul(totals).unsqueeze(1);
  const at::Tensor tokens = at::searchsorted(probs, points, /*out_int32=*/false, /*right=*/true);
  return at::where(totals.isfinite(), tokens.squeeze(1), -1);
}

// Each row's log-probability of its token, as a column.
at::Tensor pick_tokens(const at::Tensor& logits, std::span<const TokenId> tokens) {
  const std::int64_t rows = logits.is_cpu() ? 2 : kLogitRows;
  std::vector<at::Tensor> parts = logits.split(rows);
  in_parallel(parts.size(), [&](std::size_t i) {
    const at::Tensor ids = upload(tokens.subspan(i * rows, parts[i].size(0)), logits.device());
    parts[i] = parts[i].log_softmax(1).gather(1, ids.unsqueeze(1));
  });
  return at::cat(parts);
}

std::vector<float> fetch_logprobs(const at::Tensor& picked) {
  const at::Tensor here = picked.to(at::kCPU, at::kFloat);
  std::vector<float> logprobs(here.data_ptr<float>(), here.data_ptr<float>() + here.numel());
  if (std::ranges::any_of(logprobs, [](float one) { return std::isnan(one); })) reject_logits();
  return logprobs;
}

}  // namespace

TokenIds draw_tokens(const at::Tensor& logits, std::span<const Draw> draws) {
  // On a CPU, few enough rows to stay in the cache from one operation to the next.
  const std::size_t most_rows = logits.is_cpu() ? 2 : draws.size();
  std::vector<std::size_t> starts = {0};
  for (std::size_t first = 0, end = 0; first < draws.size(); first = end) {
    const Decoding& decoding = *draws[first].decoding;
    while (end < std::min(draws.size(), first + most_rows) &&
           draws[end].decoding->temperature == decoding.temperature &&
           draws[end].decoding->top_p == decoding.top_p) {
      ++end;
    }
    starts.push_back(end);
  }
  std::vector<at::Tensor> parts(starts.size() - 1);
  in_parallel(parts.size(), [&](std::size_t i) {
    const std::size_t count = starts[i + 1] - starts[i];
    parts[i] = draw_alike(logits.narrow(0, starts[i], count), draws.subspan(starts[i], count));
  });
  const at::Tensor drawn = at::cat(parts).to(at::kCPU, at::kInt);
  TokenIds tokens(drawn.data_ptr<TokenId>(), drawn.data_ptr<TokenId>() + drawn.numel());
  if (std::ranges::min(tokens) < 0) reject_logits();
  return tokens;
}

std::vector<float> token_logprobs(const at::Tensor& logits, std::span<const TokenId> tokens) {
  return fetch_logprobs(pick_tokens(logits, tokens));
}

std::vector<Logprobs> score_continuations(Forward& forward, std::span<const Continuation> all) {
  std::deque<std::pair<Sequence, TokenIds>> branches;
  std::vector<Feed> feeds;
  TokenIds next;
  std::vector<at::Tensor> picked;
  const auto run_pass = [&] {
    const PassMarker marker("targets", next.size());
    std::span<const TokenId> rest = next;
    for (const at::Tensor& tile : forward.decode(feeds).split(kLogitRows)) {
      picked.push_back(pick_tokens(forward.logits(tile), rest));
      rest = rest.subspan(tile.size(0));
    }
    branches.clear();
    feeds.clear();
    next.clear();
  };
  for (const Continuation& one : all) {
    for (const TokenIds& target : one.targets) {
      auto& [sequence, read] = branches.emplace_back(one.start, TokenIds{one.start.next});
      read.insert(read.end(), target.begin(), target.end() - 1);
      feeds.push_back({&sequence, read});
      next.insert(next.end(), target.begin(), target.end());
      if (std::ssize(next) >= kPassTokens) run_pass();
    }
  }
  if (!feeds.empty()) run_pass();
  return sum_by_target(all, fetch_logprobs(at::cat(picked)));
}

TextMeasure measure_text(Forward& forward, const ScoreRequest& text) {
  std::deque<Prefix> prefixes = {{.prompt = text.prompt}};
  forward.prefill(prefixes, 0);
  Sequence& sequence = prefixes.front().sequence;
  TokenIds tokens = {sequence.next};
  tokens.insert(tokens.end(), text.targets.front().begin(), text.targets.front().end());
  const std::int64_t rows = std::ssize(tokens);
  tokens.push_back(0);  // The last row predicts no token of the text, but has an entropy.

  std::vector<at::Tensor> logprobs;
  std::vector<at::Tensor> entropies;
  for (std::int64_t first = 0; first < rows; first += kPassTokens) {
    const Feed feed{&sequence,
                    std::span(tokens).subspan(first, std::min(kPassTokens, rows - first))};
    const at::Tensor states = forward.decode({&feed, 1});
    for (std::int64_t row = first; const at::Tensor& tile : states.split(kLogitRows)) {
      const at::Tensor logits = forward.logits(tile);
      for (const at::Tensor& part : logits.split(logits.is_cpu() ? 2 : kLogitRows)) {
        const at::Tensor all = part.log_softmax(1);
        const at::Tensor next =
            upload(std::span(tokens).subspan(row + 1, part.size(0)), all.device());
        logprobs.push_back(all.gather(1, next.unsqueeze(1)));
        entropies.push_back(at::_softmax(part, 1, /*half_to_float=*/false).mul_(all).sum(1));
        row += part.size(0);
      }
    }
  }
  const at::Tensor means =
      at::stack({at::cat(logprobs).slice(0, 0, rows - 1).to(at::kDouble).mean(),
                 at::cat(entropies).to(at::kDouble).mean()})
          .cpu();
  const TextMeasure measure{.mean_logprob = means[0].item<double>(),
                            .mean_entropy = -means[1].item<double>()};
  if (!std::isfinite(measure.mean_logprob)) reject_logits();
  return measure;
}

}  // namespace kgprobe
