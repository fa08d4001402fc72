#include <algorithm>
#include <fstream>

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
  // Rounding may tip a near tie between two experts, and a random expert is unlike any other.
  const bool may_reroute =
      backend.options.dtype != "float32" &&
      Json::parse(std::ifstream(folder / "config.json")).contains("num_experts_per_tok");
  std::size_t may_differ = may_reroute ? requests.size() / 5 : 0;
  for (std::size_t first = 0; first < requests.size(); first += batch_size) {
    const auto scores = scorer->score(
        std::span(requests).subspan(first, std::min(batch_size, requests.size() - first)));
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const auto is_near =
          Pointwise(DoubleNear(backend.tolerance), expected[first + i]["logprobs"].get<Logprobs>());
      if (may_differ > 0 && !testing::Value(scores[i], is_near)) {
        --may_differ;
        continue;
      }
      ASSERT_THAT(scores[i], is_near);
    }
  }
}

using DecoderScores = EveryBackend;

TEST_P(DecoderScores, OfEveryFamilyMatchTransformersInAnyBatch) {
  // The simulated card is slow, so the families take turns at the small batches.
  for (std::size_t turn = 0; const Path& folder : tiny_decoders()) {
    expect_decoder_scores(folder, GetParam(), 100);
    if (++turn % 2 == 0) expect_decoder_scores(folder, GetParam(), turn % 4 == 0 ? 1 : 5);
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

// Long enough that the threads share out rows, and short enough that they share out columns.
TEST(CpuDecoderScores, AreTheSameToTheBitOnSpareCores) {
  for (const char* name : {"gemma3", "mixtral"}) {
    for (const char* dtype : {"float32", "int8"}) {
      const auto scores_with = [&](std::size_t threads, std::size_t length) {
        ScoreRequest request{.prompt = {}, .targets = {{4, 5}, {6}}};
        for (std::size_t i = 0; i < length; ++i)
          request.prompt.push_back(static_cast<TokenId>(i * i % 701));
        return Model(reference_path("tiny_decoders") / name,
                     {.device = "cpu", .dtype = dtype, .threads = threads})
            .load_scorer()
            ->score({&request, 1});
      };
      for (const std::size_t length : {30, 1300})
        EXPECT_EQ(scores_with(3, length), scores_with(1, length)) << name << dtype << length;
    }
  }
}

TEST(CpuDecoderScores, MatchTransformersWithEveryInstructionSet) {
  for_each_instruction_set([] {
    for (const char* name : {"gemma2", "qwen3", "gpt_neox"}) {
      expect_decoder_scores(reference_path("tiny_decoders") / name, backends().front(), 100);
    }
  });
}

class DecoderConfigs : public Sandbox {
 public:
  std::string refusal_of(const Json& change, const char* checkpoint = "llama2") const {
    copy(reference_path("tiny_decoders") / checkpoint, "m");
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
  EXPECT_THAT(refusal_of({{"rope_scaling", {{"type", "spiral"}}}}),
              HasSubstr("\"spiral\" is not supported"));
}

TEST_F(DecoderConfigs, DynamicRopeStopsAtTheTrainedLength) {
  EXPECT_THAT(refusal_of({{"rope_scaling", {{"type", "dynamic"}}}}), HasSubstr("up to 512 tokens"));
}

TEST_F(DecoderConfigs, LearnedPositionsStopAtTheirTable) {
  EXPECT_THAT(refusal_of(Json::object(), "gpt2"), HasSubstr("up to 512 tokens"));
  const ScoreRequest request{.prompt = TokenIds(513, 5), .targets = {{5}}};
  EXPECT_THROW(Model(path("m"), {}).load_scorer()->score({&request, 1}), InputError);
}

TEST_F(DecoderConfigs, LongRopeStopsAtTheOriginalLength) {
  EXPECT_THAT(refusal_of(Json::object(), "phi4_mini"), HasSubstr("up to 512 tokens"));
}

TEST_F(DecoderConfigs, ABadValueIsNamedByItsOwnKey) {
  EXPECT_THAT(refusal_of({{"n_layer", -1}}, "gpt2"), HasSubstr("`n_layer` is -1"));
}

TEST_F(DecoderConfigs, AClassifierIsRefused) {
  EXPECT_THAT(refusal_of({{"architectures", {"LlamaForSequenceClassification"}}}),
              HasSubstr("`architectures`"));
}

}  // namespace
}  // namespace kgprobe
