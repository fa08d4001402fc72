#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kgprobe/base/line_reader.h"

namespace kgprobe {

/// One row of a graph file. The views last until the next row is read.
struct RawEdge {
  std::string_view relation;
  std::string_view head;
  std::string_view tail;
  double weight = 1.0;
};

/// Streams ConceptNet's assertions dump, or an edge list of relation, head, tail and an optional
/// weight, separated by tabs, commas or semicolons, with or without a header.
///
/// ConceptNet's URIs become bare names, and rows with a URI that is not English are passed over.
class EdgeReader {
 public:
  explicit EdgeReader(const Path& path) : lines_(path) {}

  std::optional<RawEdge> next();
  /// Known once a row has been read.
  bool is_assertions_dump() const { return is_dump_; }

 private:
  enum Column : std::size_t { kRelation, kHead, kTail, kWeight, kColumnCount };

  /// Returns whether the line is a header.
  bool detect_layout(std::string_view line);
  [[noreturn]] void reject_title() const;
  bool read_header();
  void split_fields(std::string_view line);
  std::optional<RawEdge> read_assertion(std::string_view line) const;
  std::optional<RawEdge> read_listed_edge(std::string_view line);
  double read_weight(std::string_view text) const;

  LineReader lines_;
  bool is_dump_ = false;
  std::string title_;  ///< Where the lines before the first row begin.
  char separator_ = 0;
  std::array<std::size_t, kColumnCount> position_ = {0, 1, 2, 3};
  std::size_t max_fields_ = kColumnCount;
  std::vector<std::string> fields_;
};

}  // namespace kgprobe
