#include "base/strings.h"
#include "support/support.h"

namespace kgprobe {
namespace {

class Runs : public Sandbox {
 public:
  Runs() {
    copy(tiny_model(), "m");
    succeed("head -n 6 $QUESTIONS > dev.jsonl; cp $GRAPH g.tsv");
    write("exp.yaml", "questions: dev.jsonl\ngraph: g.tsv\nmodels: [m]\noutput: run\n");
  }

  // Runs, and returns how many prompts were new.
  std::size_t run(const std::string& flags = "") const {
    succeed("kgprobe run --config exp.yaml " + flags);
    return read_json_object(path("run/manifest.json"))["models"][0]["prompts"]["new"];
  }
};

TEST_F(Runs, GiveTheSameRecordsAndTablesAsThePipe) {
  run("--max-statements 2 --seed 5");
  succeed(R"(export KGPROBE_CACHE=other
      kgprobe ground -i dev.jsonl --graph g.tsv | tee ground.jsonl \
      | kgprobe extract-paths --graph g.tsv --max-statements 2 --seed 5 | tee extract-paths.jsonl \
      | kgprobe score --model m --threads 1 | tee score.jsonl | kgprobe stratify | tee stratify.jsonl \
      | kgprobe intervene --model m --graph g.tsv --seed 5 --batch-tokens 300 | tee intervene.jsonl \
      | kgprobe report -o report)");
  for (const std::string stage : {"ground", "extract-paths", "score", "stratify", "intervene"}) {
    EXPECT_EQ(read(stage + ".jsonl"), read("run/m/" + stage + ".jsonl")) << stage;
  }
  succeed("kgprobe report -i run -o again; diff -r again run/report");
  // Only a run's manifest names the graph.
  succeed(
      R"(sed -i 's/in g.tsv between/in a knowledge graph between/' again/methods.* again/index.html
      diff -r -x .kgprobe-report again report)");
}

TEST_F(Runs, AQuestionsResultIsFreeOfItsNeighbours) {
  run();
  const Json among_others = read_jsonl(path("run/m/intervene.jsonl")).at(5);
  succeed("tail -n 1 dev.jsonl > last.jsonl");
  run("-i last.jsonl --no-cache");
  const Json alone = read_jsonl(path("run/m/intervene.jsonl")).at(0);
  EXPECT_EQ(alone["statements"], among_others["statements"]);
  EXPECT_EQ(alone["conditions"], among_others["conditions"]);
}

TEST_F(Runs, ASecondRunLoadsNoWeights) {
  EXPECT_GT(run(), 180);
  const std::string first = read("run/m/intervene.jsonl");
  const ShellResult again = shell("kgprobe run --config exp.yaml");
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.err, AllOf(HasSubstr("scored 0 new prompts"), Not(HasSubstr("loading"))));
  EXPECT_EQ(read("run/m/intervene.jsonl"), first);
}

TEST_F(Runs, TheCacheMissesOnAllThatChangesAScore) {
  const std::string flags = "--limit 1 --conditions gold --dtype float32 ";
  const std::size_t all = run(flags);
  EXPECT_EQ(run(flags + "--band-edges 0.1,0.2"), 0);
  for (const char* change : {"--dtype bfloat16", "--dtype int8", "--no-eos", "--target letter",
                             "--base-template '{question}'", "--no-cache"}) {
    EXPECT_EQ(run(flags + change), all) << change;
  }
  succeed(
      "touch -r m/model.safetensors time; size=$(stat -c %s m/model.safetensors)\n"
      "printf xy | dd of=m/model.safetensors bs=1 seek=$((size - 4)) conv=notrunc\n"
      "touch -r time m/model.safetensors");
  EXPECT_EQ(run(flags), all);
  edit_json("m/tokenizer.json", [](Json& tokenizer) { tokenizer["model"]["vocab"][9][1] = -30; });
  EXPECT_EQ(run(flags), all);
}

TEST_F(Runs, AKilledStageKeepsItsScoresAndLeavesNoFile) {
  // The stage reads from a pipe that stays open, so it cannot end before it is killed.
  succeed(R"(kgprobe ground -i $QUESTIONS --graph g.tsv -o grounded.jsonl; mkfifo feed
      kgprobe score -i feed --model m --batch-tokens 1 -o out.jsonl & scorer=$!
      exec 3> feed; for copy in $(seq 20); do cat grounded.jsonl >&3; done
      until kgprobe run -i grounded.jsonl --model m --dry-run | grep -qv ' 0 cached'; do sleep 0.1; done
      kill -9 $scorer; wait $scorer || true)");
  EXPECT_FALSE(exists("out.jsonl"));
  const ShellResult resumed = shell("kgprobe score -i grounded.jsonl --model m");
  EXPECT_THAT(resumed.err, Not(HasSubstr("; 0 cached")));
  EXPECT_EQ(resumed.out, succeed("kgprobe score -i grounded.jsonl --model m --no-cache"));
}

TEST_F(Runs, ShareACacheAtTheSameTime) {
  succeed(
      R"(for out in a b c; do kgprobe run --config exp.yaml -o $out & jobs+=($!); done
      for job in "${jobs[@]}"; do wait $job; done; diff -r a/m b/m; diff -r a/m c/m)");
  EXPECT_EQ(run(), 0);
}

TEST_F(Runs, APipeWhoseMiddleDiesGivesNoReport) {
  run();
  for (const std::string middle : {"head -n 3", "head -n 0"}) {
    const ShellResult result =
        shell(middle + " run/m/stratify.jsonl | kgprobe intervene --model m | kgprobe report -o r");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.out, IsEmpty());
    EXPECT_FALSE(exists("r"));
  }
}

TEST_F(Runs, AFailureLeavesTheLastRunWhole) {
  run();
  copy(tiny_model(), "cut");
  succeed("cp -r run before; truncate -s -1 cut/model.safetensors");
  EXPECT_THAT(fail("kgprobe run --config exp.yaml --seed 9 --model m cut"), HasSubstr("cut off"));
  succeed("diff -r before run");
}

TEST_F(Runs, ReportAT5AndADecoderTogether) {
  run("--model m $MODEL/../../tiny_decoders/qwen3");
  EXPECT_THAT(read("run/report/table3.csv"),
              AllOf(HasSubstr("\nm,dev,original,right"), HasSubstr("\nqwen3,dev,original,right")));
}

TEST_F(Runs, TheManifestHoldsTheSettingsAndTheInputsHashes) {
  run("--seed 3");
  const Json manifest = read_json_object(path("run/manifest.json"));
  EXPECT_EQ(manifest["config"]["seed"], 3);
  EXPECT_EQ(manifest["config"]["style"], "phrases");
  EXPECT_EQ(manifest["inputs"][0]["sha256"], succeed("sha256sum dev.jsonl").substr(0, 64));
  EXPECT_EQ(manifest["inputs"][1]["sha256"], succeed("sha256sum g.tsv").substr(0, 64));
  EXPECT_TRUE(manifest["models"][0]["device"].is_string());
}

TEST_F(Runs, ADryRunAndPromptsForetellARun) {
  const std::string dry_run = "kgprobe run --config exp.yaml --dry-run";
  const std::string before = succeed(dry_run);
  const std::vector<Json> prompts = parse_jsonl(succeed("kgprobe prompts --config exp.yaml"));
  EXPECT_FALSE(exists("run"));
  const std::string count = std::to_string(run());
  EXPECT_THAT(before, testing::MatchesRegex("m: " + count + " prompts, 0 cached, " + count +
                                            " new\nm: about [0-9]+ seconds? for " + count +
                                            " prompts, .*"));
  EXPECT_EQ(succeed(dry_run), "m: " + count + " prompts, " + count + " cached, 0 new\n");
  EXPECT_EQ(std::to_string(prompts.size()), count);
  EXPECT_EQ(prompts.at(0)["prompt"],
            "Question: Where would you keep milk so that it stays cold?\n"
            "Answer Choices: (A) oven (B) refrigerator (C) cupboard (D) garden (E) sink\n"
            "Reply with the exact text of the correct choice.");
  EXPECT_EQ(prompts.at(0)["target_ids"].size(), 5);
}

TEST_F(Runs, ADryRunGivesABoundUntilTheRanksAreKnown) {
  const std::string dry_run = "kgprobe run --config exp.yaml --conditions rival@2 --dry-run";
  EXPECT_THAT(succeed(dry_run), HasSubstr("at most"));
  succeed("kgprobe score -i dev.jsonl --model m");
  const std::string exact = succeed(dry_run);
  EXPECT_THAT(
      exact, AllOf(Not(HasSubstr("at most")),
                   HasSubstr("6 cached, " + std::to_string(run("--conditions rival@2")) + " new")));
}

}  // namespace
}  // namespace kgprobe
