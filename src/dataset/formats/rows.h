#pragma once

#include <functional>
#include <memory>

#include "base/line_reader.h"
#include "dataset/reader.h"

// A file's rows as JSON objects, under whatever names they have.
namespace kgprobe {

/// The file itself, or the data files of a folder, in order.
std::vector<Path> data_files_in(const Path& path);

/// Tells the format from the content.
RecordStream open_rows(const Path& path, const RowLayout& layout, const UnparsedKeys& unparsed);

RecordStream read_json_rows(std::unique_ptr<LineReader> lines, UnparsedKeys unparsed);

/// One row of a sheet: trimmed cells, not all empty, with no empty ones at their end.
struct CellRow {
  std::vector<std::string> cells;
  std::string origin;
};
using CellRows = std::function<std::optional<CellRow>()>;

/// Finds the header, or makes one up, and names each cell by it.
RecordStream read_table_rows(CellRows rows, const RowLayout& layout, const std::string& file_name);

/// Of the first sheet that is not hidden.
CellRows read_workbook(const Path& path);

enum class ArrowFormat { kParquet, kFile, kStream };
RecordStream read_arrow_rows(const Path& path, ArrowFormat format);

/// Gives a row for each question, where a row holds several: in lists under any keys as in SQuAD,
/// by id as in PubMedQA, or side by side as in RACE and in pandas's columns.
RecordStream unnest_rows(RecordStream rows, const RowLayout& layout);

}  // namespace kgprobe
