#include "graph/paths.h"

#include <algorithm>

namespace kgprobe {
namespace {

constexpr std::size_t kHubEdges = 64;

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

template <typename Predicate>
std::vector<ConceptId> neighbours_of(const Graph& graph, ConceptId from, Predicate is_wanted) {
  std::vector<ConceptId> neighbours;
  for (const Edge& edge : graph.edges(from)) {
    const bool is_new = neighbours.empty() || neighbours.back() != edge.neighbour;
    if (is_new && is_wanted(edge.neighbour)) neighbours.push_back(edge.neighbour);
  }
  return neighbours;
}

Edge random_edge_to(const Graph& graph, ConceptId from, ConceptId to, Random& random) {
  const auto parallel = graph.edges_between(from, to);
  return parallel[random.below(parallel.size())];
}

Edge random_edge(const Graph& graph, ConceptId from, std::span<const ConceptId> neighbours,
                 Random& random) {
  return random_edge_to(graph, from, neighbours[random.below(neighbours.size())], random);
}

}  // namespace

GraphPath reversed(const GraphPath& path) {
  GraphPath back{.start = path.start, .steps = {}};
  for (const Edge& step : path.steps) {
    back.steps.insert(back.steps.begin(),
                      {.neighbour = back.start, .label = step.label ^ 1U, .weight = step.weight});
    back.start = step.neighbour;
  }
  return back;
}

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
    if (edges.size() >= kHubEdges)
      hub_neighbours_[id] = neighbours_of(graph, id, [](ConceptId) { return true; });
  }
}

std::optional<Edge> NoiseWalker::random_step(ConceptId from, ConceptId except,
                                             Random& random) const {
  const auto hub = hub_neighbours_.find(from);
  if (hub == hub_neighbours_.end()) {
    const auto neighbours =
        neighbours_of(*graph_, from, [&](ConceptId id) { return id != except; });
    if (neighbours.empty()) return std::nullopt;
    return random_edge(*graph_, from, neighbours, random);
  }
  const std::vector<ConceptId>& all = hub->second;
  const std::size_t left_out = std::ranges::binary_search(all, except) ? 1 : 0;
  if (all.size() == left_out) return std::nullopt;
  const std::size_t place = random.below(all.size() - left_out);
  return random_edge_to(*graph_, from, all[all[place] < except ? place : place + left_out], random);
}

std::vector<GraphPath> NoiseWalker::walks(std::uint64_t seed, std::size_t count) const {
  Random random(seed);
  std::vector<GraphPath> paths;
  while (can_walk_ && paths.size() < count) {
    const ConceptId start = starts_[random.below(starts_.size())];
    const auto first = random_step(start, start, random);
    if (!first) continue;
    if (const auto second = random_step(first->neighbour, start, random)) {
      paths.push_back({.start = start, .steps = {*first, *second}});
    }
  }
  return paths;
}

AvoidingWalker::AvoidingWalker(const Graph& graph, ConceptId start, std::set<ConceptId> avoided)
    : graph_(&graph), start_(start), avoided_(std::move(avoided)) {
  avoided_.insert(start);
  const auto leads_on = [&](const Edge& edge) { return !avoided_.contains(edge.neighbour); };
  middles_ = neighbours_of(graph, start, [&](ConceptId id) {
    return !avoided_.contains(id) && std::ranges::any_of(graph.edges(id), leads_on);
  });
}

GraphPath AvoidingWalker::walk(Random& random) const {
  const Edge first = random_edge(*graph_, start_, middles_, random);
  const auto ends =
      neighbours_of(*graph_, first.neighbour, [&](ConceptId id) { return !avoided_.contains(id); });
  return {.start = start_, .steps = {first, random_edge(*graph_, first.neighbour, ends, random)}};
}

}  // namespace kgprobe
