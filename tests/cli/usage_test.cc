#include "support/support.h"

namespace kgprobe {
namespace {

using Usage = Sandbox;

TEST_F(Usage, HelpAndVersionSucceed) {
  EXPECT_THAT(succeed("kgprobe --help"), HasSubstr("extract-paths"));
  EXPECT_THAT(succeed("kgprobe run --help"), HasSubstr("--dry-run"));
  EXPECT_THAT(succeed("kgprobe --version"), testing::StartsWith("kgprobe 0."));
}

TEST_F(Usage, SlipsGetASuggestion) {
  EXPECT_THAT(fail("kgprobe"), HasSubstr("--help"));
  EXPECT_THAT(fail("kgprobe scor"), HasSubstr("did you mean score?"));
  EXPECT_THAT(fail("kgprobe score --modle x"), HasSubstr("did you mean --model"));
  EXPECT_THAT(fail("kgprobe run exp.yaml"), HasSubstr("--config"));
  EXPECT_THAT(fail("kgprobe ground --limit many"), HasSubstr("--limit"));
  EXPECT_THAT(fail("kgprobe ground -i absent.jsonl --graph $GRAPH"), HasSubstr("absent.jsonl"));
}

TEST_F(Usage, FlagsOverrideAConfigWhoseFilesAStageIgnores) {
  write("exp.yaml", "questions: other.jsonl\noutput: run\nlimit: 5\ngraph: g.tsv\n");
  EXPECT_EQ(
      succeed("cp $GRAPH g.tsv; kgprobe ground --config exp.yaml --limit 2 < $QUESTIONS | wc -l"),
      "2\n");
}

TEST_F(Usage, AMalformedLineLeavesNoOutput) {
  EXPECT_THAT(
      fail("(cat $QUESTIONS; echo '{') > q.jsonl; kgprobe ground -i q.jsonl --graph $GRAPH -o out"),
      HasSubstr("q.jsonl, line 41"));
  EXPECT_FALSE(exists("out"));
}

TEST_F(Usage, DoctorDescribesTheMachineAndJudgesAModel) {
  copy(tiny_model(), "m");
  EXPECT_THAT(succeed("kgprobe doctor --model m"),
              AllOf(HasSubstr("vector instructions"), HasSubstr("libtorch"), HasSubstr("/cache"),
                    HasSubstr("yes"), HasSubstr("GB on")));
  edit_json("m/config.json", [](Json& config) { config["model_type"] = "mamba"; });
  const ShellResult result = shell("kgprobe doctor --model m");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.out, AllOf(HasSubstr("no: "), HasSubstr("mamba")));
}

TEST_F(Usage, DoctorSaysThatAFolderLacksItsWeights) {
  copy(tiny_model(), "m");
  EXPECT_THAT(succeed("rm m/*.safetensors*; kgprobe doctor --model m"),
              HasSubstr("has neither model.safetensors"));
}

TEST_F(Usage, AFullDiskIsAFailure) {
  EXPECT_THAT(fail("kgprobe ground -i $QUESTIONS --graph $GRAPH > /dev/full", 1),
              HasSubstr("No space"));
}

}  // namespace
}  // namespace kgprobe
