#include <cmath>

#include "studies/acceptance/study.h"
#include "support/support.h"

namespace kgprobe {
namespace {

TEST(Bands, TheMidBandHoldsBothItsEdges) {
  EXPECT_EQ(kBands.at(band_index(0.6499, {})), "low");
  EXPECT_EQ(kBands.at(band_index(0.65, {})), "mid");
  EXPECT_EQ(kBands.at(band_index(0.85, {})), "mid");
  EXPECT_EQ(kBands.at(band_index(0.8501, {})), "high");
}

class Stages : public Sandbox {
 public:
  Json through(const std::string& question, const std::string& pipe) const {
    write("q.jsonl", question);
    return parse_jsonl(succeed("cat q.jsonl | " + pipe)).at(0);
  }
};

constexpr const char* kStudy =
    "kgprobe score --model $MODEL | kgprobe stratify | kgprobe intervene --model $MODEL";

TEST_F(Stages, ScoreGivesTransformersSumOrMean) {
  const Json expected = read_jsonl(tiny_model() / "expected.jsonl").at(0);
  const std::string question =
      Json{{"question", expected["prompt"]}, {"choices", expected["targets"]}}.dump();
  const std::string score = "kgprobe score --model $MODEL --base-template '{question}'";
  const Json sums = through(question, score)["base"]["logprobs"];
  const Json means = through(question, score + " --reduce mean")["base"]["logprobs"];
  for (std::size_t i = 0; i < expected["logprobs"].size(); ++i) {
    const double sum = expected["logprobs"][i];
    EXPECT_NEAR(sums.at(i), sum, 1e-4);
    EXPECT_NEAR(means.at(i), sum / static_cast<double>(expected["target_ids"][i].size()), 1e-4);
  }
}

TEST_F(Stages, AConditionIsTheMeanOfItsStatementsOwnDistributions) {
  const auto alone = [&](const std::string& statement) {
    return through(R"({"question": "Q?", "choices": ["ice", "tea"]})",
                   "kgprobe score --model $MODEL --base-template '" + statement +
                       " {question}'")["base"]["probs"][0]
        .get<double>();
  };
  const Json record = through(
      R"({"question": "Q?", "choices": ["ice", "tea"], "answer": 0, "evidence": [["cold", "winter snow"], []]})",
      kStudy + std::string(" --knowledge-template '{statement} {question}'"));
  const Json& gold = record["conditions"]["gold"];
  EXPECT_NEAR(gold["probs"][0].get<double>() / ((alone("cold") + alone("winter snow")) / 2), 1,
              1e-4);
  EXPECT_EQ(gold["count"], 2);
  EXPECT_EQ(record["statements"].size(), 2);
  EXPECT_EQ(record["statements"][gold["statements"][1].get<std::size_t>()]["text"], "winter snow");
}

TEST_F(Stages, TwinsSplitTheirMassAndRankInOrder) {
  const Json record =
      through(R"({"question": "Q?", "choices": ["bank", "bank", "a long way from a park"]})",
              "kgprobe score --model $MODEL | kgprobe stratify");
  EXPECT_EQ(record["base"]["probs"][0], record["base"]["probs"][1]);
  EXPECT_LE(record["confidence"], 0.5);
  EXPECT_EQ(record["ranking"], Json({0, 1, 2}));
}

TEST_F(Stages, ChoicesThatGroundToNothingKeepTheBase) {
  const Json record =
      through(R"({"question": "Where is milk?", "choices": ["zzxq", "the"], "answer": 0})",
              "kgprobe ground --graph $GRAPH | kgprobe extract-paths --graph $GRAPH | " +
                  std::string(kStudy) + " --graph $GRAPH | tee out.jsonl");
  for (const char* name : {"support@1", "rival@2", "gold", "gold+noise@5"}) {
    EXPECT_EQ(record["conditions"][name]["count"], 0);
    EXPECT_EQ(record["conditions"][name]["probs"], record["base"]["probs"]);
  }
  EXPECT_THAT(succeed("kgprobe report -i out.jsonl -o r; cat r/*"),
              Not(testing::ContainsRegex("nan|NaN")));
}

TEST_F(Stages, PathsWithOneWordingCountOnce) {
  write("g.tsv", "relatedto\tmilk\tcow\t2\nrelatedto\tcow\tmilk\t3\n");
  const Json record = through(R"({"question": "What gives milk?", "choices": ["cow", "rock"]})",
                              "kgprobe ground --graph g.tsv | kgprobe extract-paths --graph g.tsv");
  EXPECT_EQ(record["evidence"], Json::parse(R"([[{"text": "milk (is related to) cow",
      "path": {"concepts": ["milk", "cow"], "relations": ["relatedto"], "weights": [2.0]}}], []])"));
  EXPECT_EQ(record["evidence_total"], Json({1, 0}));
}

TEST_F(Stages, OwnEvidenceSurvivesTheGraphStages) {
  EXPECT_EQ(
      through(
          R"({"question": "Where is milk?", "choices": ["oven", "sink"], "evidence": [["mine"], []]})",
          "kgprobe ground --graph $GRAPH | kgprobe extract-paths --graph $GRAPH")["evidence"],
      Json::parse(R"([["mine"], []])"));
}

TEST_F(Stages, CharactersTheModelCannotSpellAreCountedAndWarnedOf) {
  write("q.jsonl", R"({"question": "Which?", "choices": ["{", "}", "猫", "cow"]})");
  const ShellResult result = shell("kgprobe score -i q.jsonl --model $MODEL");
  EXPECT_THAT(result.err, HasSubstr("same tokens"));
  const Json base = parse_jsonl(result.out).at(0)["base"];
  EXPECT_EQ(base["unknown_tokens"], 3);
  EXPECT_EQ(base["same_tokens"], Json::parse("[[0, 1, 2]]"));
}

TEST_F(Stages, AnOverlongPromptIsRefusedNotCut) {
  Json question = Json::parse(R"({"id": "q7", "question": "Q?", "choices": ["ice", "tea"]})");
  question["evidence"] = {Json::array({succeed("seq -s ' ' 600")}), Json::array()};
  write("q.jsonl", question.dump());
  EXPECT_THAT(
      fail("kgprobe run -i q.jsonl --model $MODEL -o run"),
      AllOf(HasSubstr("q.jsonl, line 1"), HasSubstr("too long"), HasSubstr("--max-tokens")));
  EXPECT_FALSE(exists("run"));
}

TEST_F(Stages, AMissingFieldNamesTheStageThatMakesIt) {
  EXPECT_THAT(fail("kgprobe extract-paths -i $QUESTIONS --graph $GRAPH"),
              HasSubstr("kgprobe ground"));
  EXPECT_THAT(fail("kgprobe stratify -i $QUESTIONS"), HasSubstr("kgprobe score"));
  succeed("kgprobe score -i $QUESTIONS --limit 1 --model $MODEL -o a; kgprobe stratify -i a -o b");
  EXPECT_THAT(fail("kgprobe intervene -i a --model $MODEL"), HasSubstr("kgprobe stratify"));
  EXPECT_THAT(fail("kgprobe intervene -i b --model $MODEL"), HasSubstr("kgprobe extract-paths"));
  EXPECT_THAT(fail("kgprobe report -i b"), HasSubstr("kgprobe intervene"));
}

TEST_F(Stages, InterveneFollowsTheBasesSettingsAndRefusesOthers) {
  write("q.jsonl", R"({"question": "Q?", "choices": ["ice", "tea"], "evidence": [["cold"], []]})");
  succeed(
      "kgprobe score -i q.jsonl --model $MODEL --target letter --no-eos | kgprobe stratify -o "
      "base");
  EXPECT_EQ(succeed("kgprobe intervene -i base --model $MODEL"),
            succeed("kgprobe intervene -i base --model $MODEL --target letter --no-eos"));
  EXPECT_THAT(fail("kgprobe intervene -i base --model $MODEL --target text"),
              HasSubstr("`target`"));
  EXPECT_THAT(fail("kgprobe intervene -i base --model $MODEL/../tied_plain"),
              HasSubstr("another model"));
}

}  // namespace
}  // namespace kgprobe
