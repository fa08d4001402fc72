// Prints, as JSON, how fast a loaded and warmed model scores a workload's prompts and samples
// replies to the first, and the scores of the first few.
// Usage: kgprobe_warm_rate WORKLOAD tuned|plain

#include <iostream>

#include "kgprobe/base/json.h"
#include "model/time_trial.h"
#include "timing.h"

namespace kgprobe {
namespace {

constexpr std::size_t kComparedPrompts = 64;

Json measure_scoring(const Model& model, std::span<const ScoreRequest> requests) {
  std::unique_ptr<Scorer> scorer;
  const double loading = seconds_for([&] { scorer = model.load_scorer(); });
  measure_token_rate(*scorer, requests.first((requests.size() + 1) / 2), /*needs_warming=*/false);
  const double seconds =
      seconds_for([&] { measure_token_rate(*scorer, requests, /*needs_warming=*/false); });
  return {{"load_seconds", loading},
          {"prompts_per_second", static_cast<double>(requests.size()) / seconds},
          {"scores", scorer->score(requests.first(std::min(kComparedPrompts, requests.size())))}};
}

double sampled_tokens_per_second(const Model& model, const TokenIds& prompt) {
  const Decoding decoding{.max_new_tokens = 32};
  std::vector<SampleRequest> requests(50,
                                      {.prompt = "", .decoding = decoding, .prompt_ids = prompt});
  for (std::uint64_t seed = 0; SampleRequest& request : requests) request.seed = seed++;
  const std::unique_ptr<Sampler> sampler = model.load_sampler();
  const auto sample = [&] { sampler->sample(requests, [](std::size_t, const Reply&) {}); };
  sample();
  return static_cast<double>(requests.size() * decoding.max_new_tokens) / seconds_for(sample);
}

}  // namespace
}  // namespace kgprobe

int main(int argc, char** argv) try {
  using namespace kgprobe;
  if (argc != 3) return 2;
  const Json workload = read_json_object(argv[1]);
  const Model model(workload.at("model").get<std::string>(),
                    {.device = workload.at("device"),
                     .dtype = workload.at("dtype"),
                     .stock_kernels = std::string_view(argv[2]) == "plain"});
  std::vector<ScoreRequest> requests;
  for (const Json& row : workload.at("prompts"))
    requests.push_back({.prompt = row.at("prompt_ids"), .targets = row.at("target_ids")});
  Json figures = measure_scoring(model, requests);
  figures["sampled_tokens_per_second"] = sampled_tokens_per_second(model, requests.at(0).prompt);
  std::cout << figures << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
