#include "kgprobe/graph/import.h"

#include <fmt/format.h>

#include <random>
#include <unordered_map>

#include "graph/index_format.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"
#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/graph/conceptnet.h"
#include "kgprobe/graph/edge_reader.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

// Part of a cached index's name. Raise it when the same file would import differently.
constexpr std::uint64_t kImportRevision = 1;

class NameIds {
 public:
  std::uint32_t id(std::string name) {
    return ids_.try_emplace(std::move(name), ids_.size()).first->second;
  }

  std::vector<std::string> take_names() {
    std::vector<std::string> names(ids_.size());
    while (!ids_.empty()) {
      auto entry = ids_.extract(ids_.begin());
      names[entry.mapped()] = std::move(entry.key());
    }
    return names;
  }

 private:
  std::unordered_map<std::string, std::uint32_t> ids_;
};

class TableBuilder {
 public:
  void add_as_written(const RawEdge& edge) {
    rows_.push_back({.relation = relations_.id(std::string(edge.relation)),
                     .head = terms_.id(std::string(edge.head)),
                     .tail = terms_.id(std::string(edge.tail)),
                     .weight = edge.weight});
  }

  void add_merged(const RawEdge& edge, bool drop_trivial) {
    const auto relation = conceptnet::merge_relation(edge.relation);
    if (!relation) return;
    const auto head = conceptnet::clean_term(relation->swaps_ends ? edge.tail : edge.head);
    const auto tail = conceptnet::clean_term(relation->swaps_ends ? edge.head : edge.tail);
    if (!head || !tail) return;

    // The vocabulary is fixed before edges are pruned, so a concept may end up with none.
    const auto enter = [&](const std::string& term) -> std::optional<std::uint32_t> {
      if (drop_trivial && conceptnet::is_trivial_concept(term)) return std::nullopt;
      return terms_.id(term);
    };
    const auto head_id = enter(*head);
    const auto tail_id = enter(*tail);
    if (!head_id || !tail_id || conceptnet::is_pruned_edge(relation->name, *head, *tail)) return;
    rows_.push_back({.relation = relations_.id(std::string(relation->name)),
                     .head = *head_id,
                     .tail = *tail_id,
                     .weight = edge.weight});
  }

  EdgeTable finish() {
    return {.terms = terms_.take_names(),
            .relations = relations_.take_names(),
            .rows = std::move(rows_)};
  }

 private:
  NameIds terms_;
  NameIds relations_;
  std::vector<EdgeTable::Row> rows_;
};

GraphPreset choose_preset(const Path& graph_file) {
  EdgeReader reader(graph_file);
  while (const auto edge = reader.next()) {
    if (reader.is_assertions_dump()) return GraphPreset::kConceptNet;
    if (!conceptnet::is_relation(edge->relation)) {
      log_info(fmt::format("{}: \"{}\" is no ConceptNet relation, so the graph is kept as written",
                           graph_file.string(), edge->relation));
      return GraphPreset::kNone;
    }
  }
  log_info(graph_file.string() +
           ": ConceptNet's relations, so merged and pruned (--graph-preset none keeps them)");
  return GraphPreset::kConceptNet;
}

Graph compile(const Path& graph_file, GraphPreset preset, const Path& index_file) {
  write_index(import_edges(graph_file, preset), index_file);
  Graph graph(index_file);
  log_info(fmt::format("{}: indexed {} and {}", graph_file.string(),
                       counted(graph.concept_count(), "concept"),
                       counted(graph.edge_count(), "edge")));
  return graph;
}

}  // namespace

EdgeTable import_edges(const Path& graph_file, GraphPreset preset) {
  if (preset == GraphPreset::kAuto) preset = choose_preset(graph_file);
  EdgeReader reader(graph_file);
  TableBuilder builder;
  bool read_any = false;
  while (const auto edge = reader.next()) {
    read_any = true;
    if (preset == GraphPreset::kNone) {
      builder.add_as_written(*edge);
    } else {
      builder.add_merged(*edge, preset == GraphPreset::kConceptNet);
    }
  }
  EdgeTable table = builder.finish();
  if (table.rows.empty()) {
    throw InputError(graph_file.string() +
                     (read_any ? ": ConceptNet's pruning leaves no edge; use --graph-preset none"
                               : " holds no English edges; check the file"));
  }
  return table;
}

Graph open_graph(const Path& graph_file, GraphPreset preset,
                 const std::optional<Path>& cache_folder) {
  if (fs::exists(graph_file) && !fs::is_regular_file(graph_file)) {
    throw InputError(graph_file.string() + " is not a plain file; save the graph as one");
  }
  if (is_index_file(graph_file)) return Graph(graph_file);

  if (!cache_folder) {
    const Path scratch =
        fs::temp_directory_path() / fmt::format("kgprobe-{:x}.index", std::random_device()());
    Graph graph = compile(graph_file, preset, scratch);
    fs::remove(scratch);  // The mapping outlives the name.
    return graph;
  }

  Hasher key;
  key.add(file_sha256(graph_file, cache_folder)).add(static_cast<std::uint64_t>(preset));
  key.add(kIndexVersion).add(kImportRevision);
  const Path index_file = *cache_folder / "graphs" / (key.finish().hex() + ".index");
  const FileLock lock(Path(index_file).replace_extension(".lock"));
  if (fs::exists(index_file)) {
    try {
      return Graph(index_file);
    } catch (const InputError&) {
      log_warning(index_file.string() + " is damaged; building it again");
    }
  }
  return compile(graph_file, preset, index_file);
}

}  // namespace kgprobe
