#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/input_pipe.h"
#include "kgprobe/base/files.h"

struct gzFile_s;

namespace kgprobe {

constexpr const char* kDefaultEncoding = "utf-8";

/// Throws InputError unless iconv can read it.
void check_encoding(const std::string& encoding);

/// Streams the lines of a text file, plain or gzipped, with any kind of line ending. They come as
/// valid UTF-8, without their ending.
class LineReader {
 public:
  /// "-" is the standard input. `encoding` is the user's setting, for a file that it applies to. A
  /// byte-order mark overrides it, and so does the start of a record that kgprobe wrote.
  explicit LineReader(const Path& path, std::optional<std::string> encoding = std::nullopt);

  /// The view lasts until the next call, as do those below.
  std::optional<std::string_view> next();
  /// What comes next, not yet validated and with "\n" for every line ending: at least `least`
  /// bytes, unless the file ends first.
  std::string_view peek(std::size_t least = 1);
  /// Moves past that many of the bytes that `peek` gave, which must end in a whole character.
  std::string_view take(std::size_t count);

  /// "dev.jsonl, line 12", for the line last returned.
  std::string where() const;
  const std::string& name() const { return name_; }
  std::size_t line_number() const { return line_number_; }

  /// Throws InputError about the line last returned.
  [[noreturn]] void reject(std::string_view problem) const;

 private:
  bool read_more();
  void choose_encoding();
  void decode(bool is_at_end);
  void unify_line_ends(std::size_t from);
  [[noreturn]] void reject_encoding() const;

  std::string name_;
  std::optional<std::string> setting_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::unique_ptr<InputPipe> pipe_;
  std::unique_ptr<void, int (*)(void*)> converter_;  ///< Null for UTF-8.
  std::string encoding_;                             ///< Empty until the first bytes are read.
  std::string undecoded_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t line_number_ = 0;
  bool is_inside_line_ = false;
  bool follows_return_ = false;
};

/// A whole file of settings, such as a config, with every line ended by "\n".
std::string read_text_file(const Path& path);

}  // namespace kgprobe
