#include <fmt/format.h>

#include "prompt/prompter.h"
#include "support/support.h"

namespace kgprobe {
namespace {

void expect_reference_logprobs(const std::string& name,
                               const Path& file = shared_path("reference/logprobs.jsonl")) {
  const Model model(name, {.dtype = "float32"});
  const auto scorer = model.load_scorer();
  std::size_t compared = 0;
  double worst = 0;
  for (const Json& row : read_jsonl(file)) {
    if (row["model"] != name) continue;
    PromptOptions options{.base_template = row["template"]};
    if (row["format"].is_string()) options.format.format = row["format"];
    const ScoreRequest request =
        Prompter(model, options).prompt({row, "reference"}, std::nullopt).request;
    EXPECT_EQ(request.prompt, row["prompt_ids"].get<TokenIds>());
    EXPECT_EQ(request.targets, row["target_ids"].get<std::vector<TokenIds>>());
    const Logprobs scores = scorer->score({&request, 1})[0];
    for (std::size_t i = 0; i < scores.size(); ++i, ++compared) {
      worst = std::max(worst, std::abs(scores[i] - row["logprobs"][i].get<double>()));
    }
  }
  fmt::print("{}: largest difference {:.1e} in {} scores\n", name, worst, compared);
  EXPECT_GT(compared, 0);
  EXPECT_LT(worst, 1e-3);
}

TEST(HubModels, FlanT5SmallMatchesTheReference) {
  REQUIRE_SHARED_DATA();
  expect_reference_logprobs("google/flan-t5-small");
}

TEST(HubModels, T5SmallMatchesTheReference) {
  REQUIRE_SHARED_DATA();
  expect_reference_logprobs("google-t5/t5-small");
}

TEST(HubModels, SmolLm2MatchesTheReferenceInEachFormat) {
  REQUIRE_SHARED_DATA();
  expect_reference_logprobs("HuggingFaceTB/SmolLM2-135M-Instruct");
}

TEST(HubModels, Gpt2AndPythiaMatchTransformers) {
  for (const char* name : {"openai-community/gpt2", "EleutherAI/pythia-70m"})
    expect_reference_logprobs(name, reference_path("real_models/logprobs.jsonl"));
}

TEST(HubModels, FlanT5LargeMatchesTheReference) {
  REQUIRE_SHARED_DATA();
  if (!environment_variable("KGPROBE_TEST_LARGE"))
    GTEST_SKIP() << "set KGPROBE_TEST_LARGE to download 3 GB";
  expect_reference_logprobs("google/flan-t5-large");
}

using HubRun = Sandbox;

// Tiny random checkpoints lack the outlier channels that ruin plain int8, whose error here is 0.14.
TEST_F(HubRun, LowerPrecisionKeepsTheProbabilities) {
  const std::vector<std::tuple<std::string, std::string, double>> bounds = {
      {"google/flan-t5-small", "bfloat16", 0.008},
      {"google/flan-t5-small", "int8", 0.025},
      {"HuggingFaceTB/SmolLM2-135M-Instruct", "int8", 0.04}};
  for (const auto& [model, dtype, bound] : bounds) {
    const std::string score = "kgprobe score -i $QUESTIONS --model " + model + " --dtype ";
    const std::vector<Json> exact = parse_jsonl(succeed(score + "float32"));
    const std::vector<Json> rough = parse_jsonl(succeed(score + dtype));
    EXPECT_LT(mean_base_error(rough, exact), bound) << model << " " << dtype;
  }
}

// Needs no shared data, so a real model is always tested.
TEST_F(HubRun, FlanT5SmallFollowsAPlainStatement) {
  write("q.jsonl", R"({"question": "What colour is the box?", "choices": ["red", "blue"],)"
                   R"( "evidence": [["The box is red."], ["The box is blue."]]})");
  succeed("kgprobe run -i q.jsonl --model google/flan-t5-small -o run");
  const Json record = read_jsonl(path("run/google--flan-t5-small/intervene.jsonl")).at(0);
  for (const char* name : {"support@1", "rival@2"}) {
    const Json& condition = record["conditions"][name];
    EXPECT_GT(condition["probs"][condition["target"].get<std::size_t>()], 0.8);
  }
}

}  // namespace
}  // namespace kgprobe
