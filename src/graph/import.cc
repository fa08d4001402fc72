#include "kgprobe/graph/import.h"

#include <fmt/format.h>

#include <random>

#include "graph/index_format.h"
#include "graph/name_ids.h"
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

class TableBuilder {
 public:
  void add(const RawEdge& edge, GraphPreset preset) {
    constexpr std::size_t kTermsAtOnce = 256;
    if (preset == GraphPreset::kNone) {
      add_as_written(edge);
    } else {
      add_merged(edge, preset == GraphPreset::kConceptNet);
    }
    if (waiting_terms_.size() >= kTermsAtOnce) number_waiting_terms();
  }

  EdgeTable finish() && {
    number_waiting_terms();
    return {.terms = std::move(terms_).take_names(),
            .relations = std::move(relations_).take_names(),
            .rows = std::move(rows_)};
  }

 private:
  void add_as_written(const RawEdge& edge) {
    waiting_rows_.push_back({.relation = relations_.id_of(edge.relation),
                             .head = add_term(edge.head),
                             .tail = add_term(edge.tail),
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
      return add_term(term);
    };
    const auto head_place = enter(*head);
    const auto tail_place = enter(*tail);
    if (!head_place || !tail_place || conceptnet::is_pruned_edge(relation->name, *head, *tail))
      return;
    waiting_rows_.push_back({.relation = relations_.id_of(relation->name),
                             .head = *head_place,
                             .tail = *tail_place,
                             .weight = edge.weight});
  }

  // Returns its place among the waiting terms.
  std::uint32_t add_term(std::string_view term) {
    waiting_terms_.emplace_back(term);
    return waiting_terms_.size() - 1;
  }

  void number_waiting_terms() {
    const std::vector<std::uint32_t> ids = terms_.ids_of(waiting_terms_);
    for (const auto& [relation, head, tail, weight] : waiting_rows_)
      rows_.push_back({relation, ids[head], ids[tail], weight});
    waiting_terms_.clear();
    waiting_rows_.clear();
  }

  NameIds terms_;
  NameIds relations_;
  std::vector<EdgeTable::Row> rows_;
  std::vector<std::string> waiting_terms_;
  std::vector<EdgeTable::Row> waiting_rows_;  // Their ends index `waiting_terms_`.
};

// Returns nothing if the preset is to be chosen, and a relation is not ConceptNet's.
std::optional<EdgeTable> read_table(const Path& graph_file, GraphPreset preset) {
  const bool is_guess = preset == GraphPreset::kAuto;
  EdgeReader reader(graph_file);
  TableBuilder builder;
  bool read_any = false;
  while (const auto edge = reader.next()) {
    read_any = true;
    if (is_guess && !reader.is_assertions_dump() && !conceptnet::is_relation(edge->relation)) {
      log_info(fmt::format("{}: \"{}\" is no ConceptNet relation, so the graph is kept as written",
                           graph_file.string(), edge->relation));
      return std::nullopt;
    }
    builder.add(*edge, is_guess ? GraphPreset::kConceptNet : preset);
  }
  if (is_guess && !reader.is_assertions_dump()) {
    log_info(graph_file.string() +
             ": ConceptNet's relations, so merged and pruned (--graph-preset none keeps them)");
  }
  EdgeTable table = std::move(builder).finish();
  if (table.rows.empty()) {
    throw InputError(graph_file.string() +
                     (read_any ? ": ConceptNet's pruning leaves no edge; use --graph-preset none"
                               : " holds no English edges; check the file"));
  }
  return table;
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
  if (auto table = read_table(graph_file, preset)) return std::move(*table);
  return import_edges(graph_file, GraphPreset::kNone);
}

Graph open_graph(const Path& graph_file, GraphPreset preset,
                 const std::optional<Path>& cache_folder, const GraphLayout& /*layout*/) {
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
