#include "graph/paths.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/random.h"
#include "graph/import.h"
#include "graph/style.h"
#include "support/support.h"

namespace kgprobe {
namespace {

using Texts = std::vector<std::string>;

class Paths : public Sandbox {
 public:
  Graph graph_of(const std::string& rows, GraphPreset preset = GraphPreset::kNone) const {
    return open_graph(write("graph.tsv", "relation\thead\ttail\tweight\n" + rows), preset,
                      std::nullopt);
  }

  static Texts worded(const Graph& graph, const std::vector<GraphPath>& paths,
                      const std::string& style = "names") {
    Texts texts;
    const StatementStyle wording(style);
    for (const GraphPath& path : paths) texts.push_back(wording.verbalise(graph, path));
    return texts;
  }

  static std::vector<GraphPath> between(const Graph& graph, const Texts& starts,
                                        const Texts& ends) {
    const auto ids = [&](const Texts& terms) {
      std::vector<ConceptId> found;
      for (const std::string& term : terms) {
        if (const auto id = graph.find(term)) found.push_back(*id);
      }
      return found;
    };
    return find_paths(graph, ids(starts), ids(ends));
  }
};

// From, wording, to.
using Steps = std::set<std::array<std::string, 3>>;

Texts brute_force(const Steps& steps, const Texts& starts, const Texts& ends) {
  Texts found;
  for (const auto& [start, first, middle] : steps) {
    if (std::ranges::count(starts, start) == 0 || start == middle) continue;
    if (std::ranges::count(ends, middle) > 0)
      found.push_back(fmt::format("{} ({}) {}", start, first, middle));
    for (const auto& [from, second, end] : steps) {
      if (from != middle || end == middle || end == start || std::ranges::count(ends, end) == 0)
        continue;
      found.push_back(fmt::format("{} ({}) {} ({}) {}", start, first, middle, second, end));
    }
  }
  return found;
}

TEST_F(Paths, EqualABruteForceSearch) {
  Random random(1);
  std::size_t total = 0;
  for (int trial = 0; trial < 40; ++trial) {
    std::string rows;
    Steps steps;
    for (int edge = 0; edge < 10 + trial; ++edge) {
      const std::string relation = fmt::format("r{}", random.below(3));
      const std::string head = fmt::format("n{}", random.below(10));
      const std::string tail = fmt::format("n{}", random.below(10));
      rows += fmt::format("{}\t{}\t{}\n", relation, head, tail);
      steps.insert({{head, relation, tail}, {tail, "inverse of " + relation, head}});
    }
    const Graph graph = graph_of(rows);
    const Texts starts = {"n0", "n1", "n2"};
    const Texts ends = {"n2", "n3", "n4"};
    const Texts expected = brute_force(steps, starts, ends);
    EXPECT_THAT(worded(graph, between(graph, starts, ends)),
                testing::UnorderedElementsAreArray(expected));
    total += expected.size();
  }
  EXPECT_GT(total, 1000);
}

TEST_F(Paths, AreWordedByTheirStyle) {
  const Graph graph = graph_of("AtLocation\trevolving_door\tbank\n", GraphPreset::kConceptNet);
  const auto forward = between(graph, {"revolving_door"}, {"bank"});
  const auto backward = between(graph, {"bank"}, {"revolving_door"});
  EXPECT_THAT(worded(graph, forward, "phrases"),
              ElementsAre("revolving door (is located at) bank"));
  EXPECT_THAT(worded(graph, backward, "names"),
              ElementsAre("bank (inverse of atlocation) revolving door"));
  EXPECT_THAT(worded(graph, forward, "labels"), ElementsAre("revolving_door (AtLocation) bank"));
  EXPECT_THAT(
      worded(graph, backward, write("own.yaml", "relations:\n  AtLocation: [is in, holds]\n")),
      ElementsAre("bank (holds) revolving door"));
}

TEST_F(Paths, NoiseIsSeededAndPrefixStable) {
  const Graph graph =
      open_graph(source_path("data/demo/graph.tsv"), GraphPreset::kAuto, std::nullopt);
  const NoiseWalker walker(graph);
  Texts longer = worded(graph, walker.walks(7, 30));
  longer.resize(10);
  EXPECT_EQ(worded(graph, walker.walks(7, 10)), longer);
  EXPECT_NE(worded(graph, walker.walks(8, 10)), longer);
}

TEST_F(Paths, NoiseIsUniformOverNeighboursNotEdges) {
  // A star with three leaves, one of them joined three times, has six equally likely walks.
  const Graph graph = graph_of("r\thub\ta\ns\thub\ta\nt\thub\ta\nr\thub\tb\nr\thub\tc\n");
  std::map<std::pair<ConceptId, ConceptId>, int> counts;
  for (const GraphPath& walk : NoiseWalker(graph).walks(1, 6000))
    ++counts[{walk.start, walk.steps.at(1).neighbour}];
  EXPECT_EQ(counts.size(), 6);
  for (const auto& [ends, count] : counts) {
    EXPECT_NE(ends.first, ends.second);
    EXPECT_NEAR(count, 1000, 120);  // Four standard deviations.
  }
}

TEST_F(Paths, NoiseGivesUpOnAGraphWithoutAWalk) {
  const Graph graph = graph_of("r\ta\tb\ns\ta\tb\n");
  EXPECT_THAT(NoiseWalker(graph).walks(1, 5), IsEmpty());
}

}  // namespace
}  // namespace kgprobe
