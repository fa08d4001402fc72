#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "kgprobe/base/files.h"
#include "kgprobe/base/input_pipe.h"

struct gzFile_s;

namespace kgprobe {

/// Streams the lines of a text file, plain or gzipped, in UTF-8 or (with a byte-order mark) UTF-16,
/// with any kind of line ending. Lines come as UTF-8 without their ending, but are not validated.
class LineReader {
 public:
  /// "-" is the standard input.
  explicit LineReader(const Path& path);

  /// The view lasts until the next call.
  std::optional<std::string_view> next();

  /// "dev.jsonl, line 12", for the line last returned.
  std::string where() const;
  const std::string& name() const { return name_; }
  std::size_t line_number() const { return line_number_; }

  /// Throws InputError about the line last returned.
  [[noreturn]] void reject(std::string_view problem) const;
  /// Rejects the line last returned unless `text`, a part of it, is UTF-8.
  void require_utf8(std::string_view text) const;
  /// The same text if it is UTF-8. Else it is read as Windows-1252, with one warning for the file,
  /// or rejected if it does not look like that either.
  std::string as_utf8(std::string_view text) const;

 private:
  bool read_more();
  void detect_encoding();

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::unique_ptr<InputPipe> pipe_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t line_number_ = 0;
  bool started_ = false;
  mutable bool has_warned_ = false;
  char line_end_ = '\n';
};

/// A whole text file as valid UTF-8, with every line ended by "\n".
std::string read_text_file(const Path& path);

}  // namespace kgprobe
