#include <fmt/format.h>

#include <algorithm>

#include "base/line_reader.h"
#include "base/strings.h"
#include "graph/cloze.h"
#include "graph/grounder.h"
#include "graph/import.h"
#include "support/support.h"

namespace kgprobe {
namespace {

TEST(Cloze, PutsTheChoiceInPlaceOfTheQuestionWord) {
  EXPECT_EQ(fill_cloze(make_cloze("Where do fish live?"), "sea"), "Sea do fish live.");
  EXPECT_EQ(fill_cloze(make_cloze("Fish live in what?"), "The Sea."), "Fish live in the sea.");
  EXPECT_EQ(fill_cloze(make_cloze("Fish live in the"), "sea"), "Fish live in the sea");
}

TEST(Cloze, GivesQaGnnsStatementsForCommonsenseQa) {
  REQUIRE_SHARED_DATA();
  std::size_t compared = 0;
  for (const Json& row : read_jsonl(shared_path("data/grounding/csqa-dev.statement.jsonl"))) {
    const std::string cloze = make_cloze(row["question"]["stem"].get<std::string>());
    for (std::size_t i = 0; i < row["statements"].size(); ++i, ++compared) {
      EXPECT_EQ(fill_cloze(cloze, row["question"]["choices"][i]["text"].get<std::string>()),
                row["statements"][i]["statement"].get<std::string>());
    }
  }
  EXPECT_EQ(compared, 6105);
}

class Grounds : public Sandbox {
 public:
  const Graph graph =
      open_graph(write("graph.tsv",
                       "r\trevolving_door\tdoor\nr\trevolve\tbank\nr\tbody\tbodies\nr\tmouse\tthe\n"
                       "r\tteach\tteacher\nr\tVitamin C\tbank\n"),
                 GraphPreset::kNone, std::nullopt);

  Grounding ground(const std::string& statement, const std::string& choice,
                   AnswerConcepts rule = AnswerConcepts::kLongest) const {
    return Grounder(graph).ground(statement, choice, rule);
  }
};

TEST_F(Grounds, ByLemmaAndBySpelling) {
  EXPECT_THAT(ground("The mice had bodies, and vitamin c", "bank").question,
              ElementsAre("Vitamin C", "bodies", "body", "mouse"));
}

TEST_F(Grounds, TheLongestAnswerConceptsOrAll) {
  const std::string statement = "A bank has a revolving door";
  EXPECT_THAT(ground(statement, "revolving door").answer, ElementsAre("revolving_door"));
  EXPECT_THAT(ground(statement, "revolving door").question, ElementsAre("bank"));
  EXPECT_THAT(ground(statement, "revolving door", AnswerConcepts::kAll).answer,
              ElementsAre("door", "revolve", "revolving_door"));
}

TEST_F(Grounds, NotAWordThatOnlyAddsErToAnother) {
  EXPECT_THAT(ground("A teacher can teach", "bank").question, ElementsAre("teach"));
}

TEST_F(Grounds, NothingInAnUnknownWordOrAStopWord) {
  EXPECT_THAT(ground("A bank has zzxq", "zzxq").answer, IsEmpty());
  EXPECT_THAT(ground("A bank has the", "the").answer, IsEmpty());
}

struct Overlap {
  double common = 0;
  double ours = 0;
  double theirs = 0;

  // QA-GNN had the whole vocabulary, so only concepts of this graph can be compared.
  void add(const std::vector<std::string>& found, const Json& expected, const Graph& graph) {
    ours += static_cast<double>(found.size());
    for (const std::string term : expected) {
      theirs += graph.find(term) ? 1 : 0;
      common += static_cast<double>(std::ranges::count(found, term));
    }
  }
};

Graph partial_conceptnet() {
  return open_graph(shared_path("data/conceptnet/conceptnet-en-partial.tsv.gz"),
                    GraphPreset::kQaGnn, std::nullopt);
}

// Prints the figures in docs/graphs.md. The floor only guards against a collapse.
TEST(QaGnnOverlap, OfConcepts) {
  REQUIRE_SHARED_DATA();
  const Graph graph = partial_conceptnet();
  const Grounder grounder(graph);
  for (const std::string file : {"protoqa", "csqa-test-one-question"}) {
    Overlap question;
    Overlap answer;
    for (const Json& row : read_jsonl(shared_path("data/grounding/" + file + ".grounded.jsonl"))) {
      const Grounding found = grounder.ground(row["sent"].get<std::string>(),
                                              row["ans"].get<std::string>(), AnswerConcepts::kAll);
      question.add(found.question, row["qc"], graph);
      answer.add(found.answer, row["ac"], graph);
    }
    for (const auto& [side, overlap] : {std::pair{"question", question}, {"answer", answer}}) {
      fmt::print("{}, {} concepts: precision {:.3f}, recall {:.3f} of {}\n", file, side,
                 overlap.common / overlap.ours, overlap.common / overlap.theirs, overlap.theirs);
      EXPECT_GT(overlap.common / std::max(overlap.ours, overlap.theirs), 0.75);
    }
  }
}

TEST(QaGnnOverlap, OfConceptsWithoutAPattern) {
  REQUIRE_SHARED_DATA();
  LineReader lines(shared_path("data/grounding/concepts-rejected-as-patterns.txt"));
  double listed = 0;
  double rejected = 0;
  while (const auto term = lines.next()) {
    ++listed;
    rejected += has_pattern(*term) ? 0 : 1;
  }
  fmt::print("no pattern for {} of {}\n", rejected, listed);
  EXPECT_GT(rejected / listed, 0.9);
}

}  // namespace
}  // namespace kgprobe
