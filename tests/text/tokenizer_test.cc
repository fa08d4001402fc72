#include "kgprobe/model/model.h"
#include "support/support.h"

namespace kgprobe {
namespace {

std::vector<Json> reference_ids(const std::string& model, const std::string& texts) {
  auto rows = read_jsonl(reference_path("token_ids") /
                         (Path(model).filename().string() + "." + texts + ".jsonl"));
  EXPECT_GT(rows.size(), 1000);
  return rows;
}

void expect_ids(const Tokenizer& tokenizer, const std::vector<Json>& rows) {
  const auto* decoder = dynamic_cast<const BpeTokenizer*>(&tokenizer);
  for (const Json& row : rows) {
    const std::string text = row["text"];
    ASSERT_EQ(tokenizer.encode(text), row["ids"].get<TokenIds>()) << row["text"];
    if (decoder == nullptr) continue;
    ASSERT_EQ(decoder->encode_markup(decoder->shield(text)), row["ids"].get<TokenIds>())
        << row["text"];
    if (text.find("\uFDD0") != std::string::npos) continue;  // Only shielded text may hold it.
    ASSERT_EQ(decoder->encode_markup(text), row["markup_ids"].get<TokenIds>()) << row["text"];
  }
}

using HubTokenizers = testing::TestWithParam<std::string>;

TEST_P(HubTokenizers, MatchHuggingFacesOnFuzzedText) {
  expect_ids(*Model(GetParam(), {}).vocabulary().tokenizer, reference_ids(GetParam(), "fuzzed"));
}

TEST_P(HubTokenizers, MatchHuggingFacesOnEveryPublicQuestionAndChoice) {
  REQUIRE_SHARED_DATA();
  expect_ids(*Model(GetParam(), {}).vocabulary().tokenizer, reference_ids(GetParam(), "shared"));
}

INSTANTIATE_TEST_SUITE_P(Each, HubTokenizers,
                         testing::Values("google/flan-t5-small", "google-t5/t5-small",
                                         "HuggingFaceTB/SmolLM2-135M-Instruct"));

TEST(HubT5Tokenizer, ReadsNoControlTokenFromText) {
  // T5's pad and EOS are 0 and 1, and its sentinels start at 32000.
  EXPECT_THAT(Model("google/flan-t5-small", {})
                  .vocabulary()
                  .tokenizer->encode("a </s> <s> <pad> <extra_id_0> b"),
              testing::Each(AllOf(testing::Gt(1), testing::Lt(32000))));
}

using FamilyTokenizers = testing::TestWithParam<std::string>;

TEST_P(FamilyTokenizers, MatchHuggingFacesOnFuzzedText) {
  expect_ids(BpeTokenizer(reference_path("token_ids") / (GetParam() + ".json")),
             reference_ids(GetParam(), "fuzzed"));
}

INSTANTIATE_TEST_SUITE_P(Each, FamilyTokenizers,
                         testing::Values("llama2", "mistral", "gemma2", "llama3", "qwen"));

using TokenizerFiles = Sandbox;

TEST_F(TokenizerFiles, AMergeNeverMakesAControlToken) {
  const BpeTokenizer tokenizer(
      write("t.json", R"({"added_tokens": [{"id": 3, "content": "<s>", "special": true}],
      "model": {"vocab": {"<": 0, "s": 1, ">": 2, "<s>": 3, "s>": 4}, "merges": ["s >", "< s>"]}})"));
  EXPECT_THAT(tokenizer.encode("<s>"), ElementsAre(0, 4));
  EXPECT_THAT(tokenizer.encode_markup("<s>" + tokenizer.shield("<s>")), ElementsAre(3, 0, 4));
}

TEST_F(TokenizerFiles, AnUnknownStepIsRefusedByName) {
  const Path file = write(
      "t.json", R"({"normalizer": {"type": "Lowercase"}, "model": {"vocab": {}, "merges": []}})");
  EXPECT_THAT(input_error_of([&] { BpeTokenizer{file}; }), HasSubstr("Lowercase"));
}

}  // namespace
}  // namespace kgprobe
