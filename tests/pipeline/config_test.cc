#include "engine/config.h"

#include "support/support.h"

namespace kgprobe {
namespace {

class Configs : public Sandbox {
 public:
  Settings parse(const std::string& text) const {
    Settings settings;
    apply_config(write("folder/exp.yaml", text), settings);
    return settings;
  }
};

TEST_F(Configs, PathsAreRelativeToTheConfigAndNamesStay) {
  write("folder/local/config.json", "{}");
  const Settings settings =
      parse("questions: [dev.jsonl, commonsenseqa/dev]\nmodels: [owner/name, local]\nstyle: names");
  EXPECT_THAT(settings.questions, ElementsAre(path("folder/dev.jsonl"), "commonsenseqa/dev"));
  EXPECT_EQ(describe_settings(settings)["models"], Json({"owner/name", path("folder/local")}));
  EXPECT_EQ(settings.style, "names");
}

TEST_F(Configs, FaultsNameTheirLineAndRemedy) {
  for (const auto& [line, remedy] : std::vector<std::pair<std::string, std::string>>{
           {"max_statments: 8", "did you mean `max_statements`"},
           {"model: a/b", "did you mean `models`"},
           {"models: [{url: 'http://h', nam: x}]", "did you mean `name`"},
           {"models: [{url: 'http://me:pw@h', name: x}]", "no password"},
           {"models: [a/b, a/b]", "twice"},
           {"user_turn: hello", "{text}"},
           {"limit: -1", "whole number"},
           {"limit:", "missing"},
           {"seed: 2", "twice"},
           {"reduce: max", "sum, mean"},
           {"eos: maybe", "true nor false"},
           {"band_edges: [0.9, 0.1]", "rising"},
           {"conditions: [rivals]", "rival@R"},
           {"base_template: {question}", "quotes"},
           {"knowledge_template: '{question}'", "no {statement}"},
           {"graph: a: b", "not valid YAML"},
           {"graph:\u00A0a\nlimit: 1", "no-break spaces"},
       }) {
    EXPECT_THAT(input_error_of([&, text = "seed: 1\n" + line] { parse(text); }),
                AllOf(HasSubstr("exp.yaml, line 2"), HasSubstr(remedy)));
  }
}

TEST_F(Configs, ANoBreakSpaceInATextIsNotBlamedForALaterFault) {
  EXPECT_THAT(input_error_of([&] { parse("graph: 'a:\u00A0b'\nlimit: a: b"); }),
              AllOf(HasSubstr("line 2"), Not(HasSubstr("no-break"))));
}

TEST(ShippedConfigs, ThePapersNamesItsDataAndModels) {
  Settings settings;
  apply_config(source_path("configs/paper.yaml"), settings);
  EXPECT_THAT(settings.questions, ElementsAre("commonsenseqa/dev"));
  EXPECT_EQ(settings.graph, "conceptnet/5.6");
  EXPECT_EQ(settings.models.size(), 4);
}

}  // namespace
}  // namespace kgprobe
