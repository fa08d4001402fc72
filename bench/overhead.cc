// Prints, as JSON, how many prompts a second each of the parts around the scorer handles alone on
// one thread, and then the whole `intervene` stage with a scorer that takes no time.
// Usage: kgprobe_overhead MODEL GRAPH STRATIFIED_RECORDS SCRATCH_FOLDER

#include <chrono>
#include <iostream>

#include "acceptance/intervention_task.h"
#include "kgprobe/acceptance/intervene.h"
#include "kgprobe/base/output_file.h"
#include "kgprobe/dataset/reader.h"
#include "kgprobe/graph/import.h"

namespace kgprobe {
namespace {

constexpr std::size_t kBatchPrompts = 18;  // As many as a CPU's batch holds.

// With all their digits, since those take time to write.
Logprobs made_up_scores(const ScoreRequest& request) {
  Logprobs scores;
  for (const TokenIds& target : request.targets) {
    scores.push_back(-static_cast<double>(target.front() + request.prompt.size()) / 2999);
  }
  return scores;
}

class InstantScorer final : public Scorer {
 public:
  std::vector<Logprobs> score(std::span<const ScoreRequest> batch) override {
    std::vector<Logprobs> scores(batch.size());
    std::ranges::transform(batch, scores.begin(), made_up_scores);
    return scores;
  }
  std::size_t workers() const override { return 16; }
  std::size_t batch_tokens() const override { return 1536; }
};

double seconds_for(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void look_up_and_store(ScoreCache& cache, std::span<const ScoreRequest> requests,
                       std::span<const Logprobs> scores) {
  std::vector<Hash128> keys;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    cache.find(keys.emplace_back(score_key("scope", requests[i])));
    if (keys.size() < kBatchPrompts && i + 1 < requests.size()) continue;
    cache.store(keys, scores.subspan(i + 1 - keys.size(), keys.size()));
    keys.clear();
  }
}

Json measure_parts(const Model& model, Planner planner, const Path& records, const Path& folder) {
  const auto prompter = std::make_shared<Prompter>(model, PromptOptions());
  ScoreCache cache(folder / "parts");
  OutputFile file(folder / "parts.jsonl");
  std::map<std::string, double> seconds;
  double prompts = 0;
  const RecordStream input = read_records({{.path = records}});
  while (auto record = input->next()) {
    const auto ranking = record->require("ranking").get<std::vector<std::size_t>>();
    InterventionTask task(*record, ranking, planner, prompter);
    std::vector<ScoreRequest> requests;
    seconds["tokenizer"] += seconds_for([&] { requests = task.next_round(); });
    const std::vector<Logprobs> scores = InstantScorer().score(requests);
    seconds["cache"] += seconds_for([&] { look_up_and_store(cache, requests, scores); });
    seconds["writer"] += seconds_for([&] {
      task.take_scores(scores);
      task.finish(*record);
      file.write(to_line(*record));
    });
    prompts += static_cast<double>(requests.size());
  }
  Json rates;
  for (const auto& [part, taken] : seconds) rates[part] = prompts / taken;
  return rates;
}

double measure_stage(const Model& model, const Planner& planner, const Path& records,
                     const Path& folder) {
  ScoreCache cache(folder / "stage");
  Progress progress("stage", ProgressUnit::kPrompts);
  ScoreQueue queue(cache, "scope", [] { return std::make_unique<InstantScorer>(); }, progress);
  OutputFile file(folder / "stage.jsonl");
  const double seconds = seconds_for([&] {
    const RecordStream output =
        intervene(read_records({{.path = records}}), model, queue, {}, planner);
    while (const auto record = output->next()) file.write(to_line(*record));
  });
  return static_cast<double>(progress.state().worked) / seconds;
}

}  // namespace
}  // namespace kgprobe

int main(int argc, char** argv) try {
  using namespace kgprobe;
  if (argc != 5) return 2;
  const Model model(argv[1], {.device = "cpu"});
  const Graph graph = open_graph(argv[2], GraphPreset::kAuto, argv[4]);
  const Planner planner({}, {}, &graph, StatementStyle("phrases"));
  Json rates = measure_parts(model, planner, argv[3], argv[4]);
  rates["stage"] = measure_stage(model, planner, argv[3], argv[4]);
  std::cout << rates << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
