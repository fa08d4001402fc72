#include "kgprobe/model/model.h"
#include "support/support.h"

namespace kgprobe {
namespace {

void expect_reference_ids(const Tokenizer& tokenizer, const std::string& model,
                          const std::string& texts) {
  const auto rows = read_jsonl(reference_path("token_ids") /
                               (Path(model).filename().string() + "." + texts + ".jsonl"));
  ASSERT_GT(rows.size(), 1000);
  for (const Json& row : rows) {
    ASSERT_EQ(tokenizer.encode(row["text"].get<std::string>()), row["ids"].get<TokenIds>())
        << row["text"];
  }
}

using HubTokenizers = testing::TestWithParam<std::string>;

TEST_P(HubTokenizers, MatchTransformersOnAwkwardText) {
  expect_reference_ids(Model(GetParam(), {}).tokenizer(), GetParam(), "awkward");
}

TEST_P(HubTokenizers, MatchTransformersOnEveryPublicQuestionAndChoice) {
  REQUIRE_SHARED_DATA();
  expect_reference_ids(Model(GetParam(), {}).tokenizer(), GetParam(), "shared");
}

INSTANTIATE_TEST_SUITE_P(Each, HubTokenizers,
                         testing::Values("google/flan-t5-small", "google-t5/t5-small"));

TEST(HubT5Tokenizer, ReadsNoControlTokenFromText) {
  const Model model("google/flan-t5-small", {});
  // T5's pad and EOS are 0 and 1, and its sentinels start at 32000.
  EXPECT_THAT(model.tokenizer().encode("a </s> <s> <pad> <extra_id_0> b"),
              testing::Each(AllOf(testing::Gt(1), testing::Lt(32000))));
}

}  // namespace
}  // namespace kgprobe
