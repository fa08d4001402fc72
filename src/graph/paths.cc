#include "kgprobe/graph/paths.h"

#include <optional>

#include "kgprobe/base/random.h"

namespace kgprobe {
namespace {

void add_two_edge_paths(const Graph& graph, ConceptId start, ConceptId end,
                        std::vector<GraphPath>& paths) {
  // With no self-loops in the graph, the middle concept differs from both ends.
  for (const Edge& first : graph.edges(start)) {
    if (graph.edges_between(end, first.neighbour).empty()) continue;
    for (const Edge& second : graph.edges_between(first.neighbour, end)) {
      paths.push_back({.start = start, .steps = {first, second}});
    }
  }
}

std::optional<Edge> random_step(const Graph& graph, ConceptId from, ConceptId except,
                                Random& random) {
  std::vector<ConceptId> neighbours;
  for (const Edge& edge : graph.edges(from)) {
    const bool is_new = neighbours.empty() || neighbours.back() != edge.neighbour;
    if (is_new && edge.neighbour != except) neighbours.push_back(edge.neighbour);
  }
  if (neighbours.empty()) return std::nullopt;
  const auto parallel = graph.edges_between(from, neighbours[random.below(neighbours.size())]);
  return parallel[random.below(parallel.size())];
}

}  // namespace

std::vector<GraphPath> find_paths(const Graph& graph, std::span<const ConceptId> starts,
                                  std::span<const ConceptId> ends) {
  std::vector<GraphPath> paths;
  for (const ConceptId start : starts) {
    for (const ConceptId end : ends) {
      for (const Edge& edge : graph.edges_between(start, end)) {
        paths.push_back({.start = start, .steps = {edge}});
      }
    }
  }
  for (const ConceptId start : starts) {
    for (const ConceptId end : ends) {
      if (start != end) add_two_edge_paths(graph, start, end, paths);
    }
  }
  return paths;
}

NoiseWalker::NoiseWalker(const Graph& graph) : graph_(&graph) {
  for (ConceptId id = 0; id < graph.concept_count(); ++id) {
    const auto edges = graph.edges(id);
    if (edges.empty()) continue;
    starts_.push_back(id);
    if (edges.front().neighbour != edges.back().neighbour) can_walk_ = true;
  }
}

std::vector<GraphPath> NoiseWalker::walks(std::uint64_t seed, std::size_t count) const {
  Random random(seed);
  std::vector<GraphPath> paths;
  while (can_walk_ && paths.size() < count) {
    const ConceptId start = starts_[random.below(starts_.size())];
    const auto first = random_step(*graph_, start, start, random);
    if (!first) continue;
    if (const auto second = random_step(*graph_, first->neighbour, start, random)) {
      paths.push_back({.start = start, .steps = {*first, *second}});
    }
  }
  return paths;
}

}  // namespace kgprobe
