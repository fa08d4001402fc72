#include <map>
#include <set>

#include "base/strings.h"
#include "dataset/reader.h"
#include "graph/import.h"
#include "knowledge/ground.h"
#include "knowledge/planner.h"
#include "support/support.h"

namespace kgprobe {
namespace {

using testing::Each;
using testing::SizeIs;
using testing::StartsWith;
using Texts = std::vector<std::string>;

// One question's plan, in which the choices rank in their own order.
class Plan {
 public:
  Plan(const Record& record, const Texts& conditions, const Graph* graph = nullptr,
       std::size_t most_lines = SIZE_MAX, const StatementSampling& sampling = {})
      : plan_(Planner(ConditionList(conditions), sampling, graph, StatementStyle("phrases"))
                  .plan(record, std::array<std::size_t, 2>{0, 1}, [&](const std::string& text) {
                    return split(text, '\n').size() <= most_lines;
                  })) {}

  const PlannedCondition& operator[](const std::string& name) const {
    for (const PlannedCondition& planned : plan_.conditions) {
      if (planned.condition.name() == name) return planned;
    }
    throw std::out_of_range(name);
  }

  Texts texts(const std::string& name) const {
    Texts found;
    for (const std::size_t index : (*this)[name].statements)
      found.push_back(plan_.statements.at(index).statement.text);
    return found;
  }

  Texts lines(const std::string& name) const {
    const std::string text = texts(name).at(0);
    const auto parts = split(text, '\n');
    return {parts.begin(), parts.end()};
  }

 private:
  InterventionPlan plan_;
};

class Controls : public Sandbox {
 public:
  Controls()
      : graph(open_graph(
            write(
                "g.tsv",
                "atlocation\tmilk\tcold_box\t1\nisa\tmilk\tfood\t1\natlocation\tfood\tcold_box\t1\n"
                "partof\tshelf\tcold_box\t1\nmadeof\tshelf\twood\t1\nnotdesires\toven\tmilk\t1\n"
                "relatedto\tshelf\toven\t1\ndesires\tcat\tfood\t1\nrelatedto\toven\tcold_box\t1\n"),
            GraphPreset::kNone, std::nullopt)) {
    const Path file =
        write("q.jsonl", R"({"question": "Where is milk?", "choices": ["cold box", "oven"]})");
    const RecordStream records = extract_paths(ground(read_records({{.path = file}}), graph, {}),
                                               graph, StatementStyle("phrases"), {});
    record = {.fields = drain(records).at(0), .origin = "test"};
  }

  std::set<std::string> over_seeds(const std::string& condition) const {
    std::set<std::string> found;
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
      const Texts texts =
          Plan(record, {condition}, &graph, SIZE_MAX, {.seed = seed}).texts(condition);
      found.insert(texts.begin(), texts.end());
    }
    return found;
  }

  Graph graph;
  Record record;
};

TEST_F(Controls, HaveAStatementForEachRealOne) {
  const Plan plan(record, {"support", "controls"}, &graph);
  ASSERT_THAT(plan.texts("support@1"), SizeIs(3));
  EXPECT_THAT(plan.texts("mention@1"), ElementsAre("cold box", "cold box", "cold box"));
  EXPECT_THAT(plan.texts("detour@1"), SizeIs(3));
  EXPECT_THAT(plan.texts("corrupt@1"),
              UnorderedElementsAre("milk (is not located at) cold box",
                                   "milk (is a kind of) food (is not located at) cold box",
                                   "milk (is not desired by) oven (is not related to) cold box"));
  EXPECT_THAT(plan.texts("corrupt@2"), testing::Contains("milk (is desired by) oven"));
  EXPECT_THAT(plan.texts("empty"), ElementsAre(""));
  EXPECT_THAT(plan.texts("near-miss"), SizeIs(10));
}

TEST_F(Controls, ADetourReachesTheAnswerWithoutTheQuestionOrAnotherChoice) {
  EXPECT_THAT(over_seeds("detour@1"),
              ElementsAre("cat (desires) food (is located at) cold box",
                          "wood (is used to make) shelf (is part of) cold box"));
}

TEST_F(Controls, ANearMissLeavesTheQuestionAndMeetsNoAnswer) {
  EXPECT_THAT(over_seeds("near-miss"), ElementsAre("milk (is a kind of) food (is desired by) cat"));
}

TEST_F(Controls, ThatNeedTheGraphSaySo) {
  EXPECT_THAT(input_error_of([&] { Plan(record, {"detour"}); }), HasSubstr("--graph"));
}

TEST_F(Controls, AreNotBuiltFromWhatCannotGiveThem) {
  record.fields["evidence"][0].push_back("Milk is kept cold.");
  record.fields["evidence"][1] = {"Ovens warm milk."};
  record.fields.erase("evidence_total");
  const Plan plan(record, {"controls"}, &graph);
  EXPECT_THAT(plan.texts("corrupt@1"), SizeIs(3));
  EXPECT_EQ(plan["corrupt@1"].unmatched, 1);
  for (const char* name : {"corrupt@2", "detour@2"}) {
    EXPECT_THAT(plan.texts(name), IsEmpty());
    EXPECT_THAT(plan[name].unbuilt, HasSubstr("plain-text"));
  }
  EXPECT_THAT(plan.texts("mention@2"), ElementsAre("oven"));
}

Record with_own_texts() {
  return record_of(
      R"({"id": "q", "choices": ["x", "y"], "answer": 0, "evidence": [["g1", "g2", "g3"], []],
      "noise": ["n1", "n2", "n3", "n4", "n5", "n6"],
      "passages": {"dense": ["d1", {"text": "d2"}, "d3"], "none": [], "long": ["a\nb\nc"]}})");
}

TEST(JoinedPrompts, PutTheEvidenceFirstLastOrAnywhere) {
  const Plan plan(with_own_texts(), {"joined", "joined:rival"});
  const auto gold = StartsWith("g");
  EXPECT_THAT(plan.lines("joined-first:gold+noise@0.5"), ElementsAre(gold, gold, gold, "n1", "n2"));
  EXPECT_THAT(plan.lines("joined-last:gold+noise@0.5"), ElementsAre("n1", "n2", gold, gold, gold));
  const Texts first = plan.lines("joined-first:gold+noise@2");
  EXPECT_THAT(plan.lines("joined:gold+noise@2"),
              AllOf(testing::UnorderedElementsAreArray(first), Not(first)));
  EXPECT_THAT(plan.texts("joined:rival@2"), IsEmpty());
  EXPECT_THAT(plan["joined:rival@2"].unbuilt, IsEmpty());
}

TEST(JoinedPrompts, KeepTheirRatioWithinTheWindowAndCountTheRest) {
  const Plan plan(with_own_texts(), {"joined-last:gold+noise", "joined:noise@6"}, nullptr, 5);
  EXPECT_THAT(plan.lines("joined-last:gold+noise@1"),
              ElementsAre("n1", "n2", StartsWith("g"), StartsWith("g")));
  EXPECT_EQ(plan["joined-last:gold+noise@1"].parts, 4);
  EXPECT_EQ(plan["joined-last:gold+noise@1"].parts_total, 6);
  EXPECT_THAT(plan.lines("joined:noise@6"), AllOf(SizeIs(5), Each(Not("n6"))));
  EXPECT_THAT(plan["joined-last:gold+noise@5"].unbuilt, HasSubstr("window"));
}

TEST(Passages, ShareAPromptInTheirOwnOrder) {
  const Plan plan(with_own_texts(), {"top"}, nullptr, 2, {.tolerance = 0.1});
  EXPECT_THAT(plan.texts("dense:top@1"), ElementsAre("d1"));
  EXPECT_THAT(plan.texts("dense:top@5"), ElementsAre("d1\nd2"));
  EXPECT_EQ(plan["dense:top@5"].parts_total, 3);
  EXPECT_THAT(plan.texts("none:top@3"), IsEmpty());
  EXPECT_THAT(plan["long:top@1"].unbuilt, HasSubstr("window"));
}

TEST(Passages, ThatAreMissingOrMisshapenAreRefused) {
  Record record = with_own_texts();
  EXPECT_THAT(input_error_of([&] { Plan(record, {"dence:top@2"}); }), HasSubstr("\"dence\""));
  record.fields["passages"] = {"p1", "p2"};
  EXPECT_THAT(input_error_of([&] { Plan(record, {"top"}); }),
              HasSubstr("for each named retriever"));
  record.fields.erase("passages");
  EXPECT_THAT(input_error_of([&] { Plan(record, {"top@2"}); }), HasSubstr("needs `passages`"));
}

TEST(ConditionNames, ReadBackAsTheyAreWritten) {
  for (const std::string name :
       {"empty", "near-miss", "mention@1", "joined:gold", "joined-last:gold+noise@0.5",
        "a:b@c:top@7", "rumour:gold", "rumour:joined:rival@2"}) {
    EXPECT_EQ(parse_condition(name).value_or(Condition()).name(), name);
  }
  for (const char* name : {"empty@1", "mention", "top@3", "joined-last:gold", "a:b:gold"}) {
    EXPECT_FALSE(parse_condition(name)) << name;
  }
}

class Variants : public Sandbox {};

TEST_F(Variants, RotateAllThatIsListedByChoice) {
  write(
      "q.jsonl",
      R"({"question": "?", "choices": ["a", "b", "a"], "answer": 1, "evidence": [["0"], ["1"], []]}
      {"question": "!", "choices": ["x", "y"]})");
  const auto records = parse_jsonl(succeed("kgprobe vary -i q.jsonl --rotations 9"));
  ASSERT_THAT(records, SizeIs(5));
  Json expected = records[0];
  expected.update(
      Json::parse(R"({"index": 4, "choices": ["a", "a", "b"], "answer": 2, "twins": [[0, 1]],
      "evidence": [[], ["0"], ["1"]], "variant": "rotation-2", "choice_order": [2, 0, 1]})"));
  EXPECT_EQ(records[4], expected);
  EXPECT_EQ(records[4]["of"], 5);
}

TEST_F(Variants, OfWordingScoreAsThoseTemplatesWould) {
  write("mine.yaml",
        "base_template: '{choices} {question}'\nknowledge_template: '{statement}: {question}'\n");
  const std::string run =
      "kgprobe run -i $QUESTIONS --graph $GRAPH --model $MODEL --limit 2 --conditions gold > "
      "/dev/null ";
  const auto varied =
      parse_jsonl(succeed(run + "-o a --wordings mine.yaml; cat a/*/intervene.jsonl"));
  const auto configured =
      parse_jsonl(succeed(run + "-o b --config mine.yaml; cat b/*/intervene.jsonl"));
  EXPECT_EQ(varied.at(2)["variant"], "wording-mine");
  for (const char* field : {"model", "base", "intervention", "conditions"}) {
    EXPECT_EQ(varied.at(2)[field], configured.at(0)[field]);
    EXPECT_NE(varied.at(0)[field], configured.at(0)[field]);
  }
}

TEST_F(Variants, RefuseABadWordingOrABrokenPipe) {
  write("bad.yaml", "base_template: '{question}'\nknowledge_template: '{question}'\n");
  EXPECT_THAT(fail("kgprobe vary -i $QUESTIONS --wordings bad.yaml"),
              AllOf(HasSubstr("bad.yaml"), HasSubstr("{statement}")));
  EXPECT_THAT(fail("kgprobe vary -i $QUESTIONS --wordings formal"), HasSubstr("no wording"));
  EXPECT_THAT(fail("kgprobe vary -i $QUESTIONS -o all; head -n 9 all | kgprobe vary --rotations 1"),
              HasSubstr("9 of 40"));
}

class Retrieval : public Sandbox {};

TEST_F(Retrieval, NeedsNoGraphAndKeepsToTheRealWindow) {
  const std::string passage = replace_all(std::string(40, '.'), ".", "milk ");
  write("q.jsonl", Json({{"question", "Where?"},
                         {"choices", {"a", "b"}},
                         {"answer", 0},
                         {"passages", {{"bm25", Texts(10, passage)}}}})
                       .dump());
  const std::string flags = " -i q.jsonl --model $MODEL --max-tokens 500";
  EXPECT_THAT(succeed("kgprobe run -o run --full" + flags), HasSubstr("helped and harmed"));
  const Json deepest =
      parse_jsonl(succeed("cat run/*/intervene.jsonl")).at(0)["conditions"]["bm25:top@10"];
  EXPECT_THAT(deepest["parts"].get<int>(), AllOf(testing::Gt(0), testing::Lt(10)));
  const auto prompts = parse_jsonl(succeed("kgprobe prompts" + flags));
  const std::size_t longest = prompts.back()["prompt_ids"].size();
  EXPECT_LE(longest, 500);
  EXPECT_GT(longest + prompts.at(1)["prompt_ids"].size(), 500);
}

}  // namespace
}  // namespace kgprobe
