#pragma once

#include <memory>

#include "kgprobe/base/line_reader.h"
#include "kgprobe/dataset/reader.h"

// A file's rows as JSON objects, in whatever layout they have.
namespace kgprobe {

/// Tells the format from the content.
RecordStream open_rows(const RecordFile& file, const UnparsedKeys& unparsed);

/// Both go on from `first_line`, which `lines` has just returned.
RecordStream read_json_rows(std::unique_ptr<LineReader> lines, std::string first_line,
                            UnparsedKeys unparsed);
RecordStream read_table_rows(std::unique_ptr<LineReader> lines, const std::string& first_line,
                             const RowLayout& layout);

RecordStream read_parquet_rows(const Path& path);

/// Gives the named fields kgprobe's names. Several for `choices` or `answers` become a list.
void rename_columns(Record& row, const ColumnNames& columns);

}  // namespace kgprobe
