#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/random.h"
#include "graph/graph.h"

namespace kgprobe {

struct GraphPath {
  ConceptId start = 0;
  std::vector<Edge> steps;
};

/// The same edges, walked from the other end.
GraphPath reversed(const GraphPath& path);

/// Every simple path of one or two edges from one of `starts` to one of `ends`, shorter ones first.
/// Edges are walked either way, and parallel edges give separate paths.
std::vector<GraphPath> find_paths(const Graph& graph, std::span<const ConceptId> starts,
                                  std::span<const ConceptId> ends);

/// Draws noise: random walks of two edges that do not return to their start.
class NoiseWalker {
 public:
  /// The graph must outlive the walker.
  explicit NoiseWalker(const Graph& graph);

  /// False if no concept has two neighbours.
  bool can_walk() const { return can_walk_; }

  /// The start, its neighbour and that one's neighbour are each uniform, however many edges join
  /// them; a dead end starts the walk again. A smaller count gives a prefix of a larger one.
  std::vector<GraphPath> walks(std::uint64_t seed, std::size_t count) const;

 private:
  std::optional<Edge> random_step(ConceptId from, ConceptId except, Random& random) const;

  const Graph* graph_;
  std::vector<ConceptId> starts_;
  /// Most walks pass a hub, and listing its neighbours each time would take most of their time.
  std::unordered_map<ConceptId, std::vector<ConceptId>> hub_neighbours_;
  bool can_walk_ = false;
};

/// Draws walks of two edges from one concept that neither return to it nor meet certain others.
class AvoidingWalker {
 public:
  /// The graph must outlive the walker.
  AvoidingWalker(const Graph& graph, ConceptId start, std::set<ConceptId> avoided);

  bool can_walk() const { return !middles_.empty(); }
  /// Each next concept is uniform among those from which the walk can be finished.
  GraphPath walk(Random& random) const;

 private:
  const Graph* graph_;
  ConceptId start_;
  std::set<ConceptId> avoided_;
  std::vector<ConceptId> middles_;
};

}  // namespace kgprobe
