#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/line_reader.h"

namespace kgprobe {

/// A list of short records, such as a graph's edges, where rows may differ in width, `#` starts a
/// comment, and the separator may also be a bar or a space.
struct ListDialect {
  std::size_t least_cells = 2;
};

/// Streams the rows of a CSV or TSV file, but for the blank ones. The separator is a tab, a comma
/// or a semicolon: whichever divides the first rows most evenly.
class DelimitedReader {
 public:
  /// Goes on from where `lines` is, which must outlive it.
  explicit DelimitedReader(LineReader& lines, std::optional<ListDialect> list = std::nullopt);

  /// False at the end. The cells are trimmed, and have no empty ones at their end.
  bool next(std::vector<std::string>& cells);

  char separator() const { return separator_; }
  /// Whether the row last returned is a list's comment, which keeps its `#`.
  bool is_comment() const { return is_comment_; }
  /// "dev.csv, line 12", where the row last returned begins.
  std::string where() const;
  [[noreturn]] void reject(std::string_view problem) const;

 private:
  /// Extends the row to the end of the quoted cell that its `rest` leaves open, if it has an end.
  bool close_cell(std::string_view& rest);
  /// Does so, or else refuses the row, unless the mark may be plain text.
  void mend_open_cell(std::string_view& rest);

  LineReader* lines_;
  char separator_;
  bool is_list_;
  bool is_comment_ = false;
  std::string row_;  ///< What is left of a row that has several lines.
  std::size_t line_number_ = 0;
};

}  // namespace kgprobe
