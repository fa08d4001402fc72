#include "graph/import.h"

#include <fmt/format.h>
#include <unistd.h>

#include <random>
#include <system_error>

#include "base/log.h"
#include "base/strings.h"
#include "graph/conceptnet.h"
#include "graph/index_format.h"
#include "graph/readers.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

// Part of a cached index's name. Raise it when the same file would import differently.
constexpr std::uint64_t kImportRevision = 3;

EdgeTable read_named_edges(const Path& graph_file, GraphFileKind kind, const GraphLayout& layout) {
  if (kind != GraphFileKind::kTable && !layout.columns.empty())
    throw InputError(graph_file.string() + " is no edge list, so leave out graph_columns");
  // The other two kinds are UTF-8 by definition, whatever the questions are in.
  LineReader lines(graph_file,
                   kind == GraphFileKind::kTable ? std::optional(layout.encoding) : std::nullopt);
  RdfLabels labels;
  EdgeTable table;
  if (kind == GraphFileKind::kTable) table = read_edge_list(lines, layout.columns);
  if (kind == GraphFileKind::kNTriples) table = read_ntriples(lines, labels);
  if (kind == GraphFileKind::kAssertions) table = read_assertions(lines);
  if (table.rows.empty())
    throw InputError(graph_file.string() + " holds no English edges; check the file");
  if (kind != GraphFileKind::kAssertions || !layout.name_files.empty())
    give_names(table, labels, layout, graph_file);
  return table;
}

Graph compile(const Path& graph_file, GraphPreset preset, const GraphLayout& layout,
              const Path& index_file) {
  try {
    write_index(import_edges(graph_file, preset, layout), index_file);
  } catch (const std::bad_alloc&) {
    throw InputError(graph_file.string() +
                     ": there is too little memory to index it; use a part of the graph, or run "
                     "`kgprobe index` on a larger machine");
  }
  Graph graph(index_file);
  log_info(fmt::format("{}: indexed {} and {}", graph_file.string(),
                       counted(graph.concept_count(), "concept"),
                       counted(graph.edge_count(), "edge")));
  return graph;
}

Graph compile_without_cache(const Path& graph_file, GraphPreset preset, const GraphLayout& layout) {
  const Path scratch =
      fs::temp_directory_path() / fmt::format("kgprobe-{:x}.index", std::random_device()());
  Graph graph = compile(graph_file, preset, layout, scratch);
  fs::remove(scratch);  // The mapping outlives the name.
  return graph;
}

Path cached_index_file(const Path& graph_file, GraphPreset preset, const GraphLayout& layout,
                       const Path& cache_folder) {
  Hasher key;
  key.add(file_sha256(graph_file, cache_folder)).add(static_cast<std::uint64_t>(preset));
  key.add(kIndexVersion).add(kImportRevision).add(ascii_lower(layout.encoding));
  key.add(layout.columns.size());
  for (const std::string& column : layout.columns) key.add(column);
  // A file's name may say whether it names concepts or relations.
  for (const std::string& file : layout.name_files)
    key.add(Path(file).filename().string()).add(file_sha256(file, cache_folder));
  return cache_folder / "graphs" / (key.finish().hex() + ".index");
}

std::optional<Graph> open_if_whole(const Path& index_file) {
  try {
    return Graph(index_file);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// Nothing if its folder cannot be written.
std::optional<FileLock> lock_index(const Path& index_file) {
  try {
    FileLock lock(Path(index_file).replace_extension(".lock"));
    if (access(index_file.parent_path().c_str(), W_OK) != 0) return std::nullopt;
    return lock;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

// Each is read more than once, which a pipe cannot be.
void expect_plain_file(const Path& file) {
  if (fs::exists(file) && !fs::is_regular_file(file))
    throw InputError(file.string() + " is not a plain file; save it as one");
}

}  // namespace

EdgeTable import_edges(const Path& graph_file, GraphPreset preset, const GraphLayout& layout) {
  LineReader start(graph_file, layout.encoding);
  const GraphFileKind kind = kind_of_graph_file(start);
  EdgeTable table = read_named_edges(graph_file, kind, layout);
  if (preset == GraphPreset::kNone) return table;
  if (preset == GraphPreset::kAuto && kind != GraphFileKind::kAssertions) {
    if (conceptnet::has_unmerged_relations(table)) {
      log_info(graph_file.string() +
               ": kept as written; --graph-preset conceptnet would merge and prune its relations");
    }
    return table;
  }
  conceptnet::prune(table, preset == GraphPreset::kAuto ? GraphPreset::kConceptNet : preset);
  if (table.rows.empty()) {
    throw InputError(graph_file.string() +
                     ": ConceptNet's pruning leaves no edge; use --graph-preset none");
  }
  return table;
}

Graph open_graph(const Path& graph_file, GraphPreset preset,
                 const std::optional<Path>& cache_folder, const GraphLayout& layout) {
  expect_plain_file(graph_file);
  if (is_index_file(graph_file)) {
    if (!layout.columns.empty() || !layout.name_files.empty()) {
      throw InputError(graph_file.string() +
                       " is an index, which graph_columns and graph_names cannot change; leave "
                       "them out, or give the graph that it was made from");
    }
    return Graph(graph_file);
  }
  for (const std::string& file : layout.name_files) expect_plain_file(file);
  if (!cache_folder) return compile_without_cache(graph_file, preset, layout);

  // An index appears whole, so reading one needs no lock.
  const Path index_file = cached_index_file(graph_file, preset, layout, *cache_folder);
  if (auto graph = open_if_whole(index_file)) return std::move(*graph);
  const auto lock = lock_index(index_file);
  if (!lock) {
    log_info(cache_folder->string() + " cannot be written, so the graph's index is not kept");
    return compile_without_cache(graph_file, preset, layout);
  }
  if (auto graph = open_if_whole(index_file)) return std::move(*graph);
  if (fs::exists(index_file)) log_warning(index_file.string() + " is damaged; building it again");
  return compile(graph_file, preset, layout, index_file);
}

}  // namespace kgprobe
