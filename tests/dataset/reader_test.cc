#include "dataset/reader.h"

#include "base/json_line.h"
#include "support/support.h"

namespace kgprobe {
namespace {

class Questions : public Sandbox {
 public:
  std::vector<Json> parse(const std::string& text) const {
    return drain(read_records({{.path = write("dev.jsonl", text)}}));
  }
  std::string error_in(const std::string& text) const {
    return input_error_of([&] { parse(text); });
  }
};

constexpr const char* kPlain = R"({"question": "Q?", "choices": ["x", "y"]})";

TEST_F(Questions, EveryLayoutGivesTheSameRecord) {
  const Json expected = Json::parse(R"({"schema": 1, "dataset": "dev", "id": "q", "index": 0,
      "of": 1, "question": "Q?", "choices": ["x", "y"], "answer": 1, "twins": [], "mine": 7})");
  for (
      const std::string fields : {
          R"("question": "Q?", "choices": ["x", "y"], "answer": 1)",
          R"("question": "Q?", "choices": ["x", "y"], "answer": "B")",
          R"("question": "Q?", "choices": {"label": ["A", "B"], "text": ["x", "y"]}, "answerKey": "B")",
          R"("question_stem": "Q?", "choices": {"label": ["1", "2"], "text": ["x", "y"]}, "answerKey": "2")",
          R"("question": {"stem": "Q?", "choices": [{"label": "A", "text": "x"}, {"label": "B", "text": "y"}]}, "answerKey": "B")",
      }) {
    EXPECT_THAT(parse(R"({"id": "q", "mine": 7, )" + fields + "}"), ElementsAre(expected))
        << fields;
  }
}

TEST_F(Questions, NeedNeitherKeyNorId) {
  const auto records = parse(std::string(kPlain) + "\n\n" + kPlain);
  EXPECT_TRUE(records.at(0)["answer"].is_null());
  EXPECT_EQ(records.at(0)["id"], parse(kPlain).at(0)["id"]);
  EXPECT_NE(records.at(0)["id"], records.at(1)["id"]);
}

TEST_F(Questions, DuplicateChoicesAreFlagged) {
  EXPECT_EQ(parse(R"({"question": "Q?", "choices": ["bank", "bank", "park"]})").at(0)["twins"],
            Json::parse("[[0, 1]]"));
}

TEST_F(Questions, LimitSetsTheTotal) {
  const auto records = drain(read_records({{.path = source_path("data/demo/questions.jsonl")}}, 3));
  ASSERT_EQ(records.size(), 3);
  EXPECT_EQ(records[2]["index"], 2);
  EXPECT_EQ(records[2]["of"], 3);
}

TEST_F(Questions, FaultsNameTheirLineAndCause) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"question": "Q?", "choi)", "not valid JSON"},
           {R"([{"question": "Q?"}])", "not a JSON object"},
           {R"({"question": "Q?"})", "`choices` is missing"},
           {R"({"choices": ["x", "y"]})", "`question` is missing"},
           {R"({"question": "Q?", "choices": ["x"]})", "two or more"},
           {R"({"question": "Q?", "choices": ["x", " "]})", "choice 2 is empty"},
           {R"({"question": "Q?", "choices": ["x", "y"], "answerKey": "C"})",
            "not among the labels A, B"},
           {R"({"question": "Q?", "choices": ["x", "y"], "answer": 3})", "fits none of the 2"},
           {R"({"question": "Q?", "choices": ["B", "A"], "answer": "A"})",
            "--answers-from letter or text"},
           {R"({"schema": 2})", "upgrade"},
       }) {
    EXPECT_THAT(error_in(kPlain + ("\n" + line)),
                AllOf(HasSubstr("dev.jsonl, line 2"), HasSubstr(cause)));
  }
}

TEST_F(Questions, RepeatedIdsAndEmptyFilesAreRefused) {
  const std::string line = R"({"id": 1, "question": "Q?", "choices": ["x", "y"]})";
  EXPECT_THAT(error_in(line + "\n" + line), HasSubstr("already used"));
  EXPECT_THAT(error_in("\n"), HasSubstr("no records"));
}

TEST(RecordFields, NewEvidenceDropsTheResultsOfTheOld) {
  Record record = record_of(R"({"base": 1, "evidence": 1, "intervention": 1, "conditions": 1})");
  record.set("evidence", 2);
  EXPECT_EQ(record.fields, Json::parse(R"({"base": 1, "evidence": 2})"));
}

std::vector<Json> shared_questions(const std::string& file) {
  std::vector<Json> questions;
  for (const Json& record : drain(read_records({{.path = shared_path("data/" + file)}}))) {
    questions.push_back({record["id"], record["question"], record["choices"], record["answer"]});
  }
  return questions;
}

TEST(PublicQuestions, BothLayoutsOfADataSetAgree) {
  REQUIRE_SHARED_DATA();
  EXPECT_EQ(shared_questions("csqa/dev_rand_split.jsonl"),
            shared_questions("questions/csqa-validation.hf.jsonl"));
  EXPECT_EQ(shared_questions("questions/openbookqa-dev.jsonl"),
            shared_questions("questions/openbookqa-validation.hf.jsonl"));
}

TEST(PublicQuestions, AreReadWhole) {
  REQUIRE_SHARED_DATA();
  EXPECT_EQ(shared_questions("csqa/dev_rand_split.jsonl").size(), 1221);
  EXPECT_EQ(shared_questions("csqa/test_rand_split_no_answers.jsonl").size(), 1140);
  const auto arc = shared_questions("questions/ARC-Easy-Dev.jsonl");
  EXPECT_EQ(arc.size(), 570);
  for (const Json& question : arc) EXPECT_LT(question[3], question[2].size());
}

TEST(JsonLines, ParseAsThePlainParserDoes) {
  for (const char* line :
       {R"({"b": [1, -1, -0, 1.0, 1e-320, 0.1, 18446744073709551615], "a": {}, "b2": null})",
        R"({"a": 1, "b": true, "a": "\u0000\ud83d\ude00\n"})", R"({"n": 99999999999999999999999})",
        "[1]"}) {
    EXPECT_EQ(parse_json_line(line).dump(), Json::parse(line).dump());
  }
  const UnparsedKeys unparsed{.dropped = {"b"}, .as_text = {"c"}};
  EXPECT_EQ(parse_json_line(R"({"a": {"b": 1}, "b": [2], "c": [3, 4]})", unparsed).dump(),
            R"({"a":{"b":1},"c":"[3, 4]"})");
  for (const char* broken :
       {R"({"a": 1} {"a": 2})", R"({"a": 1, "b": [2)", R"({"a": NaN})", R"({"a": 1,})"}) {
    EXPECT_THROW(parse_json_line(broken, unparsed), Json::exception) << broken;
  }
}

}  // namespace
}  // namespace kgprobe
