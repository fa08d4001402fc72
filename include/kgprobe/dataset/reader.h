#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kgprobe/base/files.h"
#include "kgprobe/base/json_line.h"
#include "kgprobe/base/line_reader.h"
#include "kgprobe/dataset/record_stream.h"

namespace kgprobe {

/// For some of kgprobe's fields, the columns of a file that hold them.
using ColumnNames = std::map<std::string, std::vector<std::string>>;

/// What a file of questions cannot say for itself.
struct RowLayout {
  ColumnNames columns{};
  std::optional<std::size_t>
      answers_from{};  ///< The number of the first choice, in a table's keys.
  std::string encoding = kDefaultEncoding;
};

struct RecordFile {
  Path path;              ///< "-" is the standard input.
  std::string dataset{};  ///< For records that name none. By default, the file's name.
  RowLayout layout{};
};

/// Reads files in any of the formats of docs/records.md, one after the other. `limit` keeps each
/// file's first questions.
///
/// A stage's output, which has `index` and `of`, is streamed. Question files are first read and
/// checked whole, both to count them and so that a bad line stops the run before any work is done.
RecordStream read_records(std::vector<RecordFile> files,
                          std::optional<std::size_t> limit = std::nullopt,
                          UnparsedKeys unparsed = {});

}  // namespace kgprobe
