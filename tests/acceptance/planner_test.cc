#include "knowledge/planner.h"

#include <algorithm>
#include <array>
#include <map>

#include "support/support.h"

namespace kgprobe {
namespace {

using Texts = std::vector<std::string>;
using PlannedTexts = std::map<std::string, Texts>;

Record question() {
  return record_of(R"({"id": "q", "choices": ["x", "y", "z"], "answer": 0,
      "evidence": [["x1", "x2", "x3", "x1"], [], ["z1"]], "noise": ["n1", "n2", "n3", "n4"]})");
}

PlannedTexts plan_of(const Record& record, const ConditionList& conditions,
                     StatementSampling sampling = {}) {
  Planner planner(conditions, sampling, nullptr, StatementStyle("phrases"));
  const InterventionPlan plan = planner.plan(record, std::array<std::size_t, 3>{2, 0, 1}, {});
  PlannedTexts texts;
  for (const PlannedCondition& planned : plan.conditions) {
    Texts& listed = texts[planned.condition.name()];
    for (const std::size_t index : planned.statements)
      listed.push_back(plan.statements.at(index).statement.text);
  }
  return texts;
}

TEST(Plans, TargetBaseRanksAndTakePrefixesOfTheNoise) {
  EXPECT_EQ(plan_of(question(), ConditionList({"support", "rival", "noise@2", "gold",
                                               "gold+noise@0.25", "gold+noise@1"})),
            (PlannedTexts{{"support@1", {"z1"}},
                          {"rival@2", {"x1", "x2", "x3"}},
                          {"rival@3", {}},
                          {"noise@2", {"n1", "n2"}},
                          {"gold", {"x1", "x2", "x3"}},
                          {"gold+noise@0.25", {"x1", "x2", "x3", "n1"}},
                          {"gold+noise@1", {"x1", "x2", "x3", "n1", "n2", "n3"}}}));
}

TEST(Plans, NoiseRatiosApplyToTheStatementsKept) {
  EXPECT_THAT(
      plan_of(question(), ConditionList({"gold+noise@2"}), {.max_statements = 1})["gold+noise@2"],
      ElementsAre(testing::StartsWith("x"), "n1", "n2"));
}

TEST(Plans, LeaveOutNoiseWithoutASourceUnlessItIsAskedFor) {
  Record record = question();
  record.fields.erase("noise");
  EXPECT_EQ(plan_of(record, {}).size(), 4);
  EXPECT_THAT(input_error_of([&] { plan_of(record, ConditionList({"noise@10"})); }),
              HasSubstr("--graph"));
}

TEST(Plans, LeaveOutGoldWithoutAKey) {
  Record record = question();
  record.fields["answer"] = nullptr;
  EXPECT_EQ(plan_of(record, ConditionList({"support", "gold", "gold+noise"})),
            (PlannedTexts{{"support@1", {"z1"}}}));
}

TEST(Plans, RefuseEvidenceThatIsNotPerChoice) {
  Record record = question();
  record.fields["evidence"] = {"a", "b", "c"};
  EXPECT_THAT(input_error_of([&] { plan_of(record, {}); }), HasSubstr("3 lists of statements"));
}

TEST(Conditions, DefaultToThePapers) {
  Texts names;
  for (const Condition& condition : ConditionList().for_question(3, {}))
    names.push_back(condition.name());
  EXPECT_THAT(names, ElementsAre("support@1", "rival@2", "rival@3", "noise@10", "noise@20",
                                 "noise@30", "gold", "gold+noise@0.25", "gold+noise@0.5",
                                 "gold+noise@1", "gold+noise@2", "gold+noise@3", "gold+noise@5"));
}

TEST(Conditions, WithImpossibleNamesAreRefused) {
  for (const std::string name :
       {"rival@1", "support@2", "noise@2.5", "noise@0", "gold@1", "rivals", "10", "noise@"}) {
    EXPECT_THAT(input_error_of([&] { ConditionList({name}); }), HasSubstr("no condition")) << name;
  }
}

TEST(Conditions, RoundNoiseUpButNotPastAWholeNumber) {
  const Condition condition = make_condition("gold+noise", 0.07);
  EXPECT_EQ(condition.noise_count(100), 7);
  EXPECT_EQ(condition.noise_count(101), 8);
  EXPECT_EQ(condition.noise_count(0), 0);
}

Texts sample_of(const Texts& texts, std::size_t most, std::uint64_t seed = 0) {
  std::vector<Statement> statements;
  for (const std::string& text : texts) statements.push_back({.text = text});
  Texts kept;
  for (const Statement& statement : sample_evidence(statements, {most, seed}, "q").statements) {
    kept.push_back(statement.text);
  }
  return kept;
}

TEST(Samples, AreNestedSeededAndFreeOfOrder) {
  Texts all(50);
  for (int i = 0; std::string& text : all) text = std::to_string(i++);
  const Texts five = sample_of(all, 5);
  EXPECT_EQ(five.size(), 5);
  EXPECT_EQ(sample_of(five, 5), five);
  EXPECT_EQ(sample_of(sample_of(all, 20), 5), five);
  EXPECT_NE(sample_of(all, 5, 1), five);
  std::ranges::reverse(all);
  EXPECT_THAT(sample_of(all, 5), testing::UnorderedElementsAreArray(five));
}

}  // namespace
}  // namespace kgprobe
