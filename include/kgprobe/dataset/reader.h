#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "kgprobe/base/files.h"
#include "kgprobe/base/json_line.h"
#include "kgprobe/dataset/record_stream.h"

namespace kgprobe {

struct RecordFile {
  Path path;              ///< "-" is the standard input.
  std::string dataset{};  ///< For records that name none. By default, the file's name.
};

/// Reads JSONL files, plain or gzipped, one after the other. `limit` keeps each file's first
/// questions.
///
/// A stage's output, which has `index` and `of`, is streamed. Question files are first read and
/// checked whole, both to count them and so that a bad line stops the run before any work is done.

RecordStream read_records(std::vector<RecordFile> files,
                          std::optional<std::size_t> limit = std::nullopt,
                          UnparsedKeys unparsed = {});

}  // namespace kgprobe
