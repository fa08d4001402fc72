#include "graph/import.h"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "base/random.h"
#include "support/support.h"

namespace kgprobe {
namespace {

using Texts = std::vector<std::string>;

class Import : public Sandbox {
 public:
  static Texts edges_in(const Path& file, GraphPreset preset = GraphPreset::kAuto) {
    const Graph graph = open_graph(file, preset, std::nullopt);
    Texts edges;
    for (ConceptId id = 0; id < graph.concept_count(); ++id) {
      for (const Edge& edge : graph.edges(id)) {
        if (edge.is_inverse()) continue;
        edges.push_back(fmt::format("{}|{}|{}|{}", graph.term(id), graph.relation(edge.relation()),
                                    graph.term(edge.neighbour), edge.weight));
      }
    }
    return edges;
  }

  Texts edges_of(const std::string& text, GraphPreset preset = GraphPreset::kAuto) const {
    return edges_in(write("graph.csv", text), preset);
  }
};

std::string assertion(const std::string& relation, const std::string& head,
                      const std::string& tail) {
  return fmt::format("/a/[x]\t/r/{}\t{}\t{}\t{{\"dataset\": \"/d/x\", \"weight\": 2.5}}\n",
                     relation, head, tail);
}

TEST_F(Import, DumpRowsGiveEnglishTermsWithoutSenses) {
  EXPECT_THAT(edges_of(assertion("IsA", "/c/en/bank/n/wn/group", "/c/en/institution/n") +
                       assertion("Synonym", "/c/fr/banque", "/c/en/bank") +
                       assertion("ExternalURL", "/c/en/bank", "http://example.org/bank")),
              ElementsAre("bank|isa|institution|2.5"));
}

TEST_F(Import, ConceptNetsRelationsAreMergedAndSwapped) {
  EXPECT_THAT(
      edges_of("HasA\tcar\twheel\nMotivatedByGoal\teat\thunger\nLocatedNear\tdesk\tchair\n"
               "FormOf\tcars\tcar\nHasContext\tbyte\tcomputing\n",
               GraphPreset::kConceptNet),
      UnorderedElementsAre("wheel|partof|car|1", "hunger|causes|eat|1", "desk|atlocation|chair|1"));
}

TEST_F(Import, PruningFollowsThePreset) {
  const std::string rows =
      "IsA\tdog\tpet\t2\nInstanceOf\tdog\tpet\t3\nIsA\tdog\tdog\nIsA\tperson\tanimal\n"
      "IsA\tb52\tplane\nIsA\tox\tanimal\nIsA\tof the\tphrase\n";
  EXPECT_THAT(edges_of(rows, GraphPreset::kConceptNet), ElementsAre("dog|isa|pet|2"));
  EXPECT_THAT(edges_of(rows), testing::Contains("b52|IsA|plane|1"));
  EXPECT_THAT(edges_of(rows, GraphPreset::kQaGnn),
              ElementsAre("dog|isa|pet|2", "of_the|isa|phrase|1", "ox|isa|animal|1"));
}

TEST_F(Import, AUsersGraphKeepsItsRelationsAndTerms) {
  EXPECT_THAT(edges_of("inhibits\tAspirin\tCOX-1\t0.5\nIsA\tperson\tB12\n"),
              ElementsAre("Aspirin|inhibits|COX-1|0.5", "person|IsA|B12|1"));
}

// More concepts than one of the writer's groups, with names that start alike and rows that repeat.
TEST_F(Import, ALargeGraphHasEachEdgeOnceFromBothEndsInOrder) {
  using Key = std::tuple<std::string, std::string, std::string, bool>;
  Random random(1);
  const auto term = [&] {
    const std::size_t number = random.below(random.below(2) == 0 ? 30 : 12'000);
    return fmt::format("{}{}", std::array{"", "é", "same_start_"}.at(number % 3), number);
  };
  std::string text;
  std::map<Key, double> expected;
  for (int weight = 1; weight <= 30'000; ++weight) {
    const std::string head = term();
    const std::string tail = term();
    const std::string relation = random.below(2) == 0 ? "likes" : "fears";
    text += fmt::format("{}\t{}\t{}\t{}\n", relation, head, tail, weight);
    if (head == tail) continue;
    expected.try_emplace({head, tail, relation, false}, weight);
    expected.try_emplace({tail, head, relation, true}, weight);
  }

  const Graph graph = open_graph(write("graph.tsv", text), GraphPreset::kNone, std::nullopt);
  ASSERT_GT(graph.concept_count(), 9000);
  std::vector<std::pair<const Key, double>> found;
  for (ConceptId id = 0; id < graph.concept_count(); ++id) {
    for (const Edge& edge : graph.edges(id)) {
      found.emplace_back(Key(graph.term(id), graph.term(edge.neighbour),
                             graph.relation(edge.relation()), edge.is_inverse()),
                         edge.weight);
    }
  }
  EXPECT_TRUE(std::ranges::equal(found, expected));
}

TEST_F(Import, SpreadsheetFormsReadAlike) {
  for (const char* saved :
       {"treats\ta, b\tc\t1.5\n", "treats,\"a, b\",c,1.5\r\n", "treats;a, b;c;1,5\n;;;\n",
        "# A title\nHead,Relation,Tail,Weight\n\"a, b\",treats,c,1.5"}) {
    EXPECT_THAT(edges_of(saved), ElementsAre("a, b|treats|c|1.5")) << saved;
  }
}

TEST_F(Import, AnAccentIsTheSameHoweverItIsEncoded) {
  EXPECT_THAT(edges_of("IsA\tcafe\u0301\tshop\nIsA\tcaf\u00E9\tshop\n"),
              ElementsAre("caf\u00E9|IsA|shop|1"));
}

TEST_F(Import, BadRowsNameTheirLine) {
  for (const char* row : {"r\ta\n", "r\ta\tb\theavy\n", "r\ta\tb\t1\textra\n"}) {
    EXPECT_THAT(input_error_of([&] { edges_of(std::string("r\ta\tb\n") + row); }),
                HasSubstr("graph.csv, line 2"));
  }
}

TEST_F(Import, AHeaderWithoutARelationIsNoEdge) {
  EXPECT_THAT(input_error_of([&] { edges_of("source,target,weight\na,b,1\n"); }),
              AllOf(HasSubstr("line 1"), HasSubstr("no column for the relation")));
}

TEST_F(Import, ALineBreakInATermIsNamed) {
  EXPECT_THAT(input_error_of([&] { edges_of("r,a,b\nr,\"a\nb\",c\n"); }),
              AllOf(HasSubstr("line 2"), HasSubstr("each edge on one line")));
}

TEST_F(Import, AnIndexReadsLikeItsSourceUnlessDamaged) {
  succeed("kgprobe index --graph $GRAPH -o graph.index; head -c -1 graph.index > cut.index");
  EXPECT_EQ(edges_in(path("graph.index")), edges_in(source_path("data/demo/graph.tsv")));
  EXPECT_THAT(input_error_of([&] { edges_in(path("cut.index")); }),
              HasSubstr("cut off or damaged"));
}

TEST_F(Import, AGraphIsCompiledOnceEvenByAPipe) {
  const auto compilations = [&] {
    return succeed(
        "(kgprobe ground -i $QUESTIONS --graph $GRAPH | kgprobe extract-paths --graph $GRAPH -o "
        "out) 2>log\n"
        "grep -c indexed log || true");
  };
  EXPECT_EQ(compilations(), "1\n");
  EXPECT_EQ(compilations(), "0\n");
  succeed("truncate -s 100 cache/graphs/*.index");
  EXPECT_EQ(compilations(), "1\n");
}

TEST_F(Import, TheRealDumpSampleGivesTheRowsThatAwkFinds) {
  REQUIRE_SHARED_DATA();
  const Path sample = shared_path("data/conceptnet/assertions-sample.csv");
  succeed(R"(awk -F'\t' -v OFS='\t' '$3 ~ "^/c/en/" && $4 ~ "^/c/en/" {
      n = split($2, r, "/"); split($3, h, "/"); split($4, t, "/");
      sub(/.*"weight": /, "", $5); print r[n], h[4], t[4], $5 + 0 }' )" +
          sample.string() + " > list.tsv");
  EXPECT_GT(edges_in(sample).size(), 20);
  EXPECT_EQ(edges_in(sample), edges_in(path("list.tsv"), GraphPreset::kConceptNet));
}

}  // namespace
}  // namespace kgprobe
