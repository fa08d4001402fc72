#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "graph/readers.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSaveAsTable =
    "save it as CSV with a header, as with pandas' `to_csv`: the columns head, relation and tail "
    "for edges, or id and name for names";
constexpr std::string_view kUnpack = "unpack it, since only gzip is read as it is";

struct ForeignFormat {
  std::string_view start;
  std::string_view name;
  std::string_view remedy;
};

constexpr auto kForeignFormats = std::to_array<ForeignFormat>({
    {"@prefix", "RDF in Turtle", kConvertToNTriples},
    {"@base", "RDF in Turtle", kConvertToNTriples},
    {"PREFIX ", "RDF in Turtle", kConvertToNTriples},
    {"BASE <", "RDF in Turtle", kConvertToNTriples},
    {"$HDT", "RDF in HDT", "convert it to N-Triples with `hdt2rdf`"},
    {"<?xml", "XML", kSaveAsTable},
    {"<graphml", "GraphML", kSaveAsTable},
    {"<!DOCTYPE", "a web page", "download the file itself"},
    {"<!doctype", "a web page", "download the file itself"},
    {"<html", "a web page", "download the file itself"},
    {"version https://git-lfs", "a Git LFS pointer", "fetch the file with `git lfs pull`"},
    {"PAR1\x15", "Parquet", kSaveAsTable},
    {"ARROW1", "Arrow", kSaveAsTable},
    {"\xFF\xFF\xFF\xFF", "Arrow", kSaveAsTable},
    {"SQLite format 3", "an SQLite database", kSaveAsTable},
    {"\x93NUMPY", "a NumPy array", kSaveAsTable},
    {"\x89HDF", "HDF5", kSaveAsTable},
    {"\x80\x02", "a Python pickle", kSaveAsTable},
    {"\x80\x03", "a Python pickle", kSaveAsTable},
    {"\x80\x04", "a Python pickle", kSaveAsTable},
    {"\x80\x05", "a Python pickle", kSaveAsTable},
    {"\xD0\xCF\x11\xE0", "an Excel workbook", "save it as CSV"},
    {"PK\x03\x04", "a workbook or a zip archive", "save it as CSV, or unpack it"},
    {"BZh91AY", "compressed with bzip2", kUnpack},
    {"\xFD\x37zXZ", "compressed with xz", kUnpack},
    {"\x28\xB5\x2F\xFD", "compressed with zstd", kUnpack},
    {"7z\xBC\xAF", "a 7-Zip archive", kUnpack},
});

std::string_view after_comments(std::string_view text) {
  for (text = trim(text); text.starts_with('#'); text = trim(text))
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  return text;
}

bool starts_as_json(std::string_view text) {
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  return trim(text.substr(1)).find_first_of("\"{[") == 0;
}

std::optional<ForeignFormat> foreign_format(std::string_view bytes) {
  constexpr std::size_t kTarMarkOffset = 257;
  const std::string_view text = after_comments(bytes);
  if (bytes.substr(std::min(kTarMarkOffset, bytes.size())).starts_with("ustar") &&
      contains(bytes, "\0"sv)) {
    return ForeignFormat{"", "a tar archive", kUnpack};
  }
  if (text.starts_with('<') && contains(text, "<rdf:RDF"))
    return ForeignFormat{"", "RDF/XML", kConvertToNTriples};
  if (starts_as_json(text)) {
    return contains(text, "\"@context\"") ? ForeignFormat{"", "JSON-LD", kConvertToNTriples}
                                          : ForeignFormat{"", "JSON", kSaveAsTable};
  }
  for (const ForeignFormat& format : kForeignFormats) {
    if (text.starts_with(format.start)) return format;
  }
  return std::nullopt;
}

}  // namespace

GraphFileKind kind_of_graph_file(LineReader& lines) {
  constexpr std::size_t kSampledBytes = std::size_t{1} << 16U;
  const std::string_view bytes = lines.peek(kSampledBytes);
  if (const auto format = foreign_format(bytes))
    throw InputError(fmt::format("{} is {}; {}", lines.name(), format->name, format->remedy));

  const std::string_view text = after_comments(bytes);
  const std::string_view first = trim(text.substr(0, text.find('\n')));
  const std::string_view second = trim(text.substr(first.size()));
  // A table may have a header above the dump's rows.
  if (contains(first, "\t") && (first.starts_with("/a/[") || second.starts_with("/a/[")))
    return GraphFileKind::kAssertions;
  // Tables may hold IRIs too, but their rows have no full stop.
  const bool starts_as_rdf =
      first.starts_with("_:") || (first.starts_with('<') && contains(first, ">"));
  const std::string_view body = trim_end(first, ".;");
  const bool is_closed =
      body.size() < first.size() && body.find_last_of(" \t>\"") == body.size() - 1;
  const bool is_row =
      !is_closed && (contains(first, "\t") || contains(first, ">,") || contains(first, ">;"));
  return starts_as_rdf && !is_row ? GraphFileKind::kNTriples : GraphFileKind::kTable;
}

}  // namespace kgprobe
