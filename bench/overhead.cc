// Prints, as JSON, how many prompts a second each of the parts around the scorer handles alone on
// one thread, and then the whole `intervene` stage with a scorer that takes no time, and the limits
// that its two serial parts set on any number of cores.
// Usage: kgprobe_overhead MODEL GRAPH STRATIFIED_RECORDS SCRATCH_FOLDER

#include <sys/resource.h>

#include <ctime>
#include <iostream>

#include "base/output_file.h"
#include "dataset/reader.h"
#include "graph/import.h"
#include "studies/acceptance/intervention_task.h"
#include "studies/acceptance/study.h"
#include "timing.h"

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

struct ScorerShape {
  std::size_t workers;
  std::size_t batch_tokens;
};
constexpr ScorerShape kCpuShape{.workers = 16, .batch_tokens = 1536};
constexpr ScorerShape kGpuShape{.workers = 2, .batch_tokens = 16'384};

class InstantScorer final : public Scorer {
 public:
  explicit InstantScorer(ScorerShape shape) : shape_(shape) {}

  std::vector<Logprobs> score(std::span<const ScoreRequest> batch) override {
    std::vector<Logprobs> scores(batch.size());
    std::ranges::transform(batch, scores.begin(), made_up_scores);
    return scores;
  }
  std::size_t workers() const override { return shape_.workers; }
  std::size_t batch_tokens() const override { return shape_.batch_tokens; }

 private:
  ScorerShape shape_;
};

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
    const std::vector<Logprobs> scores = InstantScorer(kCpuShape).score(requests);
    seconds["cache"] += seconds_for([&] { look_up_and_store(cache, requests, scores); });
    std::vector<PromptScores> results;
    results.reserve(scores.size());
    for (const Logprobs& one : scores) results.push_back({one});
    seconds["writer"] += seconds_for([&] {
      task.take_scores(std::move(results));
      Shortfalls none;
      task.finish(*record, none);
      file.write(to_line(*record));
    });
    prompts += static_cast<double>(requests.size());
  }
  Json rates;
  for (const auto& [part, taken] : seconds) rates[part] = prompts / taken;
  return rates;
}

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

struct TimedStage {
  const Model* model;
  const Planner* planner;
  Path records;

  // Returns how many prompts were new, or if none was, how many were cached.
  double run(Runtime& runtime, const Path& folder) const {
    OutputFile file(folder / "stage.jsonl");
    const RecordStream output = intervene(read_records({{.path = records}}), runtime, {}, *planner);
    while (const auto record = output->next()) file.write(to_line(*record));
    const ProgressState prompts = runtime.queue().progress().state();
    return static_cast<double>(prompts.worked > 0 ? prompts.worked : prompts.skipped);
  }
};

struct InstantRuntime {
  InstantRuntime(const Model& model, const Path& folder, ScorerShape shape)
      : runtime({model.name()}, {.device = "cpu", .cache_folder = folder}) {
    runtime.set_scorer(std::make_shared<InstantScorer>(shape));
    runtime.queue();  // This reads the weights, to fingerprint them.
  }

  Runtime runtime;
};

double measure_stage(const TimedStage& stage, const Path& folder, ScorerShape shape) {
  InstantRuntime instant(*stage.model, folder, shape);
  double prompts = 0;
  const double seconds = seconds_for([&] { prompts = stage.run(instant.runtime, folder); });
  return prompts / seconds;
}

// A caller that is ahead does the feeders' work too. At the lowest priority it is never ahead, as
// if they had cores to spare. The priority cannot be raised again, so this comes last.
double measure_caller(const TimedStage& stage, const Path& folder) {
  InstantRuntime instant(*stage.model, folder, kGpuShape);
  instant.runtime.queue().feeders(16);
  setpriority(PRIO_PROCESS, 0, 19);  // Linux sets it for this thread alone.
  const double start = thread_seconds();
  const double prompts = stage.run(instant.runtime, folder);
  return prompts / (thread_seconds() - start);
}

// Into a cache that grows to a whole study's size.
double measure_stores(const Path& folder) {
  constexpr std::size_t kBatches = 800;
  constexpr std::size_t kGpuBatchPrompts = 250;
  ScoreCache cache(folder);
  const std::vector<Logprobs> scores(kGpuBatchPrompts, Logprobs(5, -1.0));
  std::vector<Hash128> keys(kGpuBatchPrompts);
  std::uint64_t stored = 0;
  const double seconds = seconds_for([&] {
    for (std::size_t i = 0; i < kBatches; ++i) {
      for (Hash128& key : keys) key = Hasher().add(stored++).finish();
      cache.store(keys, scores);
    }
  });
  return static_cast<double>(stored) / seconds;
}

}  // namespace
}  // namespace kgprobe

int main(int argc, char** argv) try {
  using namespace kgprobe;
  if (argc != 5) return 2;
  const Path folder = argv[4];
  const Model model(argv[1], {.device = "cpu"});
  const Graph graph = open_graph(argv[2], GraphPreset::kConceptNet, folder);
  const Planner planner({}, {}, &graph, StatementStyle("phrases"));
  const TimedStage stage{.model = &model, .planner = &planner, .records = argv[3]};
  Json rates = measure_parts(model, planner, stage.records, folder);
  rates["stage"] = measure_stage(stage, folder / "cpu", kCpuShape);
  rates["gpu_stage"] = measure_stage(stage, folder / "gpu", kGpuShape);
  rates["cached_stage"] = measure_stage(stage, folder / "gpu", kGpuShape);
  rates["stores"] = measure_stores(folder / "stores");
  rates["caller"] = measure_caller(stage, folder / "caller");
  std::cout << rates << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
