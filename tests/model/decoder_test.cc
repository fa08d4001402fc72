#include <algorithm>

#include "model/backends.h"

namespace kgprobe {
namespace {

std::vector<ScoreRequest> requests_in(const std::vector<Json>& rows) {
  std::vector<ScoreRequest> requests;
  requests.reserve(rows.size());
  for (const Json& row : rows)
    requests.push_back({.prompt = row["prompt_ids"], .targets = row["target_ids"]});
  return requests;
}

void expect_decoder_scores(const Path& folder, const Backend& backend, std::size_t batch_size) {
  SCOPED_TRACE(folder);
  const std::vector<Json> expected = read_jsonl(folder / "expected.jsonl");
  const std::vector<ScoreRequest> requests = requests_in(expected);
  const Model model(folder, backend.options);
  const auto scorer = model.load_scorer();
  expect_the_kernels_asked_for(model);
  ASSERT_GT(requests.size(), 20);
  for (std::size_t first = 0; first < requests.size(); first += batch_size) {
    const auto scores = scorer->score(
        std::span(requests).subspan(first, std::min(batch_size, requests.size() - first)));
    for (std::size_t i = 0; i < scores.size(); ++i) {
      ASSERT_THAT(scores[i], Pointwise(DoubleNear(backend.tolerance),
                                       expected[first + i]["logprobs"].get<Logprobs>()));
    }
  }
}

using DecoderScores = EveryBackend;

TEST_P(DecoderScores, OfEveryFamilyMatchTransformersInAnyBatch) {
  for (const Path& folder : tiny_decoders()) {
    for (const std::size_t batch_size : {1, 5, 100})
      expect_decoder_scores(folder, GetParam(), batch_size);
  }
}

FOR_EVERY_BACKEND(DecoderScores);

TEST(CpuDecoderScores, AreTheSameToTheBitInAnyBatch) {
  for (const Path& folder : tiny_decoders()) {
    const std::vector<ScoreRequest> requests = requests_in(read_jsonl(folder / "expected.jsonl"));
    for (const char* dtype : {"float32", "bfloat16", "int8"}) {
      const auto scorer = Model(folder, {.device = "cpu", .dtype = dtype}).load_scorer();
      const std::vector<Logprobs> together = scorer->score(requests);
      for (std::size_t i = 0; i < requests.size(); ++i) {
        ASSERT_EQ(scorer->score({&requests[i], 1})[0], together[i]) << folder << dtype;
      }
    }
  }
}

TEST(CpuDecoderScores, MatchTransformersWithEveryInstructionSet) {
  for_each_instruction_set([] {
    for (const char* name : {"gemma2", "qwen3"}) {
      expect_decoder_scores(reference_path("tiny_decoders") / name, backends().front(), 100);
    }
  });
}

class DecoderConfigs : public Sandbox {
 public:
  std::string refusal_of(const Json& change) const {
    copy(reference_path("tiny_decoders/llama2"), "m");
    edit_json("m/config.json", [&](Json& config) { config.update(change); });
    return fail("kgprobe score -i $QUESTIONS --model m --max-tokens 9999");
  }
};

TEST_F(DecoderConfigs, AsTransformers4WroteThemGiveTheSameScores) {
  for (const Path& original : tiny_decoders()) {
    const Path folder = copy(original, original.filename());
    std::filesystem::rename(folder / "config-transformers-4.json", folder / "config.json");
    expect_decoder_scores(folder, backends().front(), 100);
  }
}

TEST_F(DecoderConfigs, MayLeaveOutTheSlidingWindow) {
  const Path folder = copy(reference_path("tiny_decoders/mistral"), "m");
  edit_json("m/config.json", [](Json& config) { config.erase("sliding_window"); });
  expect_decoder_scores(folder, backends().front(), 100);
}

TEST_F(DecoderConfigs, AnUnknownRopeScalingIsRefused) {
  EXPECT_THAT(refusal_of({{"rope_scaling", {{"type", "longrope"}}}}),
              HasSubstr("\"longrope\" is not supported"));
}

TEST_F(DecoderConfigs, DynamicRopeStopsAtTheTrainedLength) {
  EXPECT_THAT(refusal_of({{"rope_scaling", {{"type", "dynamic"}}}}), HasSubstr("up to 512 tokens"));
}

TEST_F(DecoderConfigs, AClassifierIsRefused) {
  EXPECT_THAT(refusal_of({{"architectures", {"LlamaForSequenceClassification"}}}),
              HasSubstr("`architectures`"));
}

}  // namespace
}  // namespace kgprobe
