#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json_line.h"
#include "base/line_reader.h"
#include "dataset/record_stream.h"
#include "kgprobe/base/files.h"

namespace kgprobe {

/// For some of kgprobe's fields, the columns of a file that hold them.
using ColumnNames = std::map<std::string, std::vector<std::string>>;

/// How a file writes its answer keys.
enum class KeyStyle { kFromZero, kFromOne, kLetter, kText };
constexpr std::array<std::string_view, 4> kKeyStyleNames = {"0", "1", "letter", "text"};

/// What a file of questions cannot say for itself.
struct RowLayout {
  ColumnNames columns{};
  std::optional<KeyStyle> answers_from{};
  std::string encoding = kDefaultEncoding;
  std::uint64_t seed = 0;  ///< Shuffles choices whose order would give the answer away.
  /// It was given for another file, so it applies only where this one would be refused without it.
  bool is_borrowed = false;
  /// An open question's passages stay ranked lists and do not become contexts, and it needs no key.
  bool keeps_passages = false;
};

class TrecRuns;

struct RecordFile {
  Path path;              ///< "-" is the standard input. A folder's files are read as one.
  std::string dataset{};  ///< For records that name none. By default, the file's name.
  RowLayout layout{};
  Path labels{};  ///< A key on each line. By default NAME-labels.lst, if that is beside the file.
  std::shared_ptr<TrecRuns> runs{};  ///< If set, its questions get their passages from these.
  std::shared_ptr<const Provenance> provenance{};  ///< Of its records.
};

/// All the files that reading it opens.
std::vector<Path> files_read_for(const RecordFile& file);

/// Reads files in any of the formats of docs/questions.md, one after the other. `limit` keeps each
/// file's first questions.
///
/// A stage's output, which has `index` and `of`, is streamed. Question files are first read and
/// checked, both to count them and so that a bad line stops the run before any work is done.
RecordStream read_records(std::vector<RecordFile> files,
                          std::optional<std::size_t> limit = std::nullopt,
                          UnparsedKeys unparsed = {});

}  // namespace kgprobe
