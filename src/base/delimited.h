#pragma once

#include <string>
#include <vector>

#include "kgprobe/base/line_reader.h"

namespace kgprobe {

/// Streams the rows of a CSV or TSV file, but for the blank ones. The separator is a tab, a comma
/// or a semicolon: whichever divides the first rows most evenly.
class DelimitedReader {
 public:
  /// Goes on from where `lines` is, which must outlive it.
  explicit DelimitedReader(LineReader& lines);

  /// False at the end. The cells are trimmed, and have no empty ones at their end.
  bool next(std::vector<std::string>& cells);

  char separator() const { return separator_; }
  /// "dev.csv, line 12", where the row last returned begins.
  std::string where() const;
  [[noreturn]] void reject(std::string_view problem) const;

 private:
  /// Extends the row to the end of the quoted cell that its `rest` leaves open, if it has an end.
  bool close_cell(std::string_view& rest);

  LineReader* lines_;
  char separator_;
  std::string row_;
  std::size_t line_number_ = 0;
};

}  // namespace kgprobe
