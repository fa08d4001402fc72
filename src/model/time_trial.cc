#include "model/time_trial.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>

namespace kgprobe {
namespace {

double token_rate_of_one_worker(Scorer& scorer, std::span<const ScoreRequest> requests,
                                bool needs_warming) {
  if (needs_warming) scorer.score(requests.first(1));
  const auto start = std::chrono::steady_clock::now();
  std::size_t tokens = 0;
  while (!requests.empty()) {
    std::size_t count = 0;
    for (const std::size_t full = tokens + scorer.batch_tokens();
         count < requests.size() && tokens < full; ++count) {
      tokens += requests[count].prompt.size();
    }
    scorer.score(requests.first(count));
    requests = requests.subspan(count);
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return static_cast<double>(tokens) / taken.count();
}

}  // namespace

std::size_t trial_size(const Model& model) {
  constexpr std::size_t kParametersTimesPromptsPerCore = 5'000'000'000;
  constexpr std::size_t kCoresPerGpu = 200;
  const std::size_t cores =
      model.device() == "cpu" ? model.options().threads.value_or(cores_at_hand()) : kCoresPerGpu;
  return cores *
         std::max<std::size_t>(2, kParametersTimesPromptsPerCore / model.footprint().parameters);
}

double measure_token_rate(Scorer& scorer, std::span<const ScoreRequest> requests,
                          bool needs_warming) {
  const std::size_t workers = std::min(scorer.workers(), requests.size());
  std::vector<std::future<double>> rates;
  for (std::size_t i = 0; i < workers; ++i) {
    const std::size_t begin = requests.size() * i / workers;
    const std::size_t end = requests.size() * (i + 1) / workers;
    rates.push_back(std::async(std::launch::async, token_rate_of_one_worker, std::ref(scorer),
                               requests.subspan(begin, end - begin), needs_warming));
  }
  double sum = 0;
  for (std::future<double>& rate : rates) sum += rate.get();
  return sum * static_cast<double>(scorer.workers()) / static_cast<double>(workers);
}

std::pair<double, bool> measure_replies(Sampler& sampler, std::vector<SampleRequest> requests) {
  constexpr std::size_t kTriedTokens = 32;
  std::vector<std::size_t> limits;
  for (SampleRequest& request : requests) {
    limits.push_back(request.decoding.max_new_tokens);
    request.decoding.max_new_tokens = std::min(limits.back(), kTriedTokens);
  }
  std::atomic<std::size_t> drawn = 0;
  std::atomic<std::size_t> spared = 0;
  const auto start = std::chrono::steady_clock::now();
  sampler.sample(requests, [&](std::size_t index, const Reply& reply) {
    drawn += std::max<std::size_t>(reply.tokens, 1);
    if (reply.end == Reply::End::kCutOff) spared += limits[index] - reply.tokens;
  });
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return {taken.count() * static_cast<double>(drawn + spared) / static_cast<double>(drawn),
          spared > 0};
}

}  // namespace kgprobe
