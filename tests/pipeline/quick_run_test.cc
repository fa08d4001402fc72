#include "engine/config.h"
#include "support/support.h"

namespace kgprobe {
namespace {

class QuickRuns : public Sandbox {
 public:
  QuickRuns() {
    copy(tiny_model(), "m");
    succeed("head -n 12 $QUESTIONS > plain.jsonl");
    std::string lines;
    for (Json record : read_jsonl(path("plain.jsonl"))) {
      const Json choices = record["choices"];
      for (const Json& choice : choices) {
        Json statements;
        for (int i = 0; i < 16; ++i) {
          statements.push_back(choice.get<std::string>() + std::string(i, 'a') +
                               std::to_string(i * i));
        }
        record["evidence"].push_back(statements);
      }
      lines += record.dump() + '\n';
    }
    write("dev.jsonl", lines);
    succeed("cp $GRAPH g.tsv");
    write("exp.yaml", "questions: dev.jsonl\ngraph: g.tsv\nmodels: [m]\noutput: run\n");
  }

  std::vector<Json> run(const std::string& flags) const {
    succeed("kgprobe run --config exp.yaml " + flags);
    return read_jsonl(path("run/m/intervene.jsonl"));
  }
  Json manifest_entry() const { return read_json_object(path("run/manifest.json"))["models"][0]; }
};

std::vector<double> mean_probs(const Json& record, const Json& condition, const std::string& kind) {
  std::vector<double> sums(record["choices"].size());
  double count = 0;
  for (const std::size_t index : condition["statements"]) {
    const Json& statement = record["statements"].at(index);
    if (statement["kind"] != kind) continue;
    double total = 0;
    for (const double logprob : statement["logprobs"]) total += std::exp(logprob);
    for (std::size_t i = 0; i < sums.size(); ++i)
      sums[i] += std::exp(statement["logprobs"][i].get<double>()) / total;
    ++count;
  }
  for (double& sum : sums) sum /= count;
  return sums;
}

TEST_F(QuickRuns, AToleranceScoresLessAndItsErrorsCoverTheExactRun) {
  const std::vector<Json> sampled = run("--tolerance 0.15");
  const std::vector<Json> exact = run("");
  EXPECT_GT(manifest_entry()["prompts"]["new"], 0);

  double cases = 0;
  double covered = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    EXPECT_EQ(sampled[i]["conditions"]["noise@30"]["probs"],
              exact[i]["conditions"]["noise@30"]["probs"]);
    for (const auto& [name, ours] : sampled[i]["conditions"].items()) {
      const Json& whole = exact[i]["conditions"][name];
      ASSERT_LT(ours["standard_error"], 0.15);
      ASSERT_EQ(ours["total"], whole["count"]);
      if (ours["count"] == ours["total"]) continue;
      const std::size_t target = ours["target"];
      const double error =
          ours["probs"][target].get<double>() - whole["probs"][target].get<double>();
      covered += std::abs(error) <= ours["error_bound"].get<double>() ? 1 : 0;
      ++cases;
    }
  }
  EXPECT_GT(cases, 100);
  EXPECT_GT(covered / cases, 0.93);
}

TEST_F(QuickRuns, ANoiseRatioWeighsItsTwoMeans) {
  const Json record = run("--tolerance 0.15 --limit 1").at(0);
  const Json& condition = record["conditions"]["gold+noise@5"];
  EXPECT_DOUBLE_EQ(condition["noise_share"], 5.0 / 6);
  EXPECT_LT(condition["count"], 16 + 30);
  const std::vector<double> gold = mean_probs(record, condition, "evidence");
  const std::vector<double> noise = mean_probs(record, condition, "noise");
  for (std::size_t i = 0; i < gold.size(); ++i) {
    EXPECT_NEAR(condition["probs"][i], (gold[i] + (5 * noise[i])) / 6, 1e-9);
  }
}

TEST_F(QuickRuns, GiveTheSameRecordsAsThePipeWithAnyBatchesAndCache) {
  run("--dtype int8 --tolerance 0.15");
  const std::string piped = succeed(R"(flags="--model m --dtype int8 --no-cache --batch-tokens 200"
      kgprobe score -i run/m/extract-paths.jsonl $flags | kgprobe stratify \
      | kgprobe intervene $flags --graph g.tsv --tolerance 0.15 --threads 3)");
  EXPECT_TRUE(piped == read("run/m/intervene.jsonl"));
  const ShellResult again = shell("kgprobe run --config exp.yaml --dtype int8 --tolerance 0.15");
  EXPECT_THAT(again.err, AllOf(Not(HasSubstr("loading")), Not(HasSubstr("rescoring"))));
  EXPECT_TRUE(piped == read("run/m/intervene.jsonl"));
}

TEST_F(QuickRuns, TheCheckIsTheDifferenceFromAFloat32Run) {
  const std::vector<Json> rough = run("--dtype int8 --conditions gold");
  const Json pooled = manifest_entry()["precision_error"];
  EXPECT_EQ(pooled["prompts"], 12 + 32);
  EXPECT_THAT(read("run/report/table3.md"), HasSubstr("On 44 prompts rescored in float32, int8"));
  EXPECT_THAT(read("run/report/errors.csv"), HasSubstr("m,dev,original,int8,44,"));

  const double error = mean_base_error(rough, run("--dtype float32 --conditions gold"));
  EXPECT_GT(error, 0);
  EXPECT_NEAR(rough.back()["base_check"]["mean_error"], error, 1e-12);
  EXPECT_FALSE(manifest_entry().contains("precision_error"));
  EXPECT_THAT(read("run/report/errors.csv"), Not(HasSubstr("int8")));
}

TEST_F(QuickRuns, AReportSaysWhenTheErrorIsNotKnown) {
  run("--dtype bfloat16 --conditions gold");
  EXPECT_THAT(succeed("kgprobe report -i run --limit 3 --full"),
              HasSubstr("error of bfloat16 is not known"));
  run("--dtype bfloat16 --conditions gold --check-prompts 0");
  EXPECT_THAT(read("run/report/table3.md"), HasSubstr("not known: check"));
  EXPECT_TRUE(manifest_entry()["precision_error"].contains("skipped"));
}

TEST_F(QuickRuns, ADryRunFollowsTheDrawsThatAreCached) {
  const std::string dry_run = "kgprobe run --config exp.yaml --tolerance 0.15 --dry-run";
  EXPECT_THAT(succeed(dry_run), AllOf(HasSubstr("at most"), HasSubstr("about")));
  run("--tolerance 0.15");
  const std::string count = manifest_entry()["prompts"]["new"].dump();
  EXPECT_EQ(succeed(dry_run), "m: " + count + " prompts, " + count + " cached, 0 new\n");
}

TEST_F(QuickRuns, RefuseSettingsThatCannotWork) {
  for (const std::string flag :
       {"--tolerance 5", "--tolerance -0.1", "--tolerance nan", "--min-statements 2"}) {
    EXPECT_THAT(fail("kgprobe run --config exp.yaml " + flag),
                HasSubstr(flag.substr(0, flag.find(' '))));
  }
}

TEST(QuickConfig, IsThePapersButForItsSpeed) {
  const auto described = [](const char* file) {
    Settings settings;
    apply_config(source_path(file), settings);
    Json fields = describe_settings(settings);
    for (const char* key : {"dtype", "tolerance", "min_statements", "skip_pathless", "output"})
      fields.erase(key);
    return fields;
  };
  EXPECT_EQ(described("configs/quick.yaml"), described("configs/paper.yaml"));
}

}  // namespace
}  // namespace kgprobe
