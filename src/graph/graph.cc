#include "graph/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "graph/index_format.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {
namespace {

[[noreturn]] void reject_index(const Path& path) {
  throw InputError(
      fmt::format("{}: the graph index is cut off or damaged; build it again with `kgprobe index`",
                  path.string()));
}

template <typename T>
std::span<const T> take(std::string_view& bytes, std::uint64_t count, const Path& path) {
  if (count > bytes.size() / sizeof(T)) reject_index(path);
  const std::span<const T> items(reinterpret_cast<const T*>(bytes.data()), count);
  bytes.remove_prefix(items.size_bytes());
  return items;
}

bool divides_up(std::span<const std::uint64_t> offsets, std::size_t size) {
  return !offsets.empty() && std::ranges::is_sorted(offsets) && offsets.back() == size;
}

}  // namespace

Graph::Graph(const Path& index_file) : file_(index_file) {
  std::string_view rest = file_.bytes();
  if (!rest.starts_with(kIndexMagic)) reject_index(index_file);
  const IndexHeader& header = take<IndexHeader>(rest, 1, index_file).front();
  if (header.version > kIndexVersion) {
    throw InputError(fmt::format("{}: the index has version {}, and this kgprobe reads {}; upgrade",
                                 index_file.string(), header.version, kIndexVersion));
  }
  if (hash64(rest) != header.checksum) reject_index(index_file);

  first_edge_ = take<std::uint64_t>(rest, header.concepts + 1, index_file);
  name_start_ = take<std::uint64_t>(rest, header.concepts + header.relations + 1, index_file);
  edges_ = take<Edge>(rest, header.edges, index_file);
  names_ = rest;
  const auto is_in_range = [&](const Edge& edge) {
    return edge.neighbour < header.concepts && edge.relation() < header.relations;
  };
  if (!divides_up(first_edge_, edges_.size()) || !divides_up(name_start_, names_.size()) ||
      name_start_.size() < first_edge_.size() || !std::ranges::all_of(edges_, is_in_range)) {
    reject_index(index_file);
  }
}

std::string Graph::fingerprint() const {
  IndexHeader header;
  std::memcpy(&header, index_bytes().data(), sizeof header);
  return fmt::format("{:016x}", header.checksum);
}

std::string_view Graph::name(std::size_t index) const {
  return names_.substr(name_start_[index], name_start_[index + 1] - name_start_[index]);
}

std::optional<ConceptId> Graph::find(std::string_view wanted) const {
  const auto ids = std::views::iota(ConceptId{0}, static_cast<ConceptId>(concept_count()));
  const auto found =
      std::ranges::lower_bound(ids, wanted, {}, [&](ConceptId id) { return term(id); });
  if (found == ids.end() || term(*found) != wanted) return std::nullopt;
  return *found;
}

std::span<const Edge> Graph::edges(ConceptId id) const {
  return edges_.subspan(first_edge_[id], first_edge_[id + 1] - first_edge_[id]);
}

std::span<const Edge> Graph::edges_between(ConceptId from, ConceptId to) const {
  return std::ranges::equal_range(edges(from), to, {}, &Edge::neighbour);
}

bool is_index_file(const Path& path) { return MappedFile(path).bytes().starts_with(kIndexMagic); }

}  // namespace kgprobe
