#include "dataset/formats/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/delimited.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

constexpr auto kArrowMarks = std::to_array<std::pair<std::string_view, ArrowFormat>>({
    {"PAR1", ArrowFormat::kParquet},
    {"ARROW1", ArrowFormat::kFile},
    {"\xFF\xFF\xFF\xFF", ArrowFormat::kStream},
});
constexpr std::string_view kZipMark = "PK\x03\x04";

constexpr auto kOtherFormats = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"PAR1", "Parquet is read only from a plain file; unpack it, and name it with -i"},
    {kZipMark, "a workbook is read only from a plain file; unpack it, and name it with -i"},
    {"\xD0\xCF\x11\xE0", "this is an old or locked Office file; save it as .xlsx or CSV"},
    {"\x28\xB5\x2F\xFD", "this is compressed with zstd; unpack it"},
    {"\xFD\x37zXZ", "this is compressed with xz; unpack it"},
    {"BZh9", "this is compressed with bzip2; unpack it"},
    {"version https://git-lfs", "this is a Git LFS pointer; fetch the file with `git lfs pull`"},
    {"<!DOCTYPE html", "this is a web page; download the raw file"},
});

std::string first_bytes(const Path& path) {
  std::string bytes(8, '\0');
  if (path != "-" && fs::is_regular_file(path)) std::ifstream(path).read(bytes.data(), 8);
  return bytes;
}

std::vector<Path> saved_dataset_files(const Path& folder) {
  const Json state = read_json_object(folder / "state.json");
  std::vector<Path> files;
  for (const Json& entry : member(state, "_data_files")) {
    const Json& name = member(entry, "filename");
    if (name.is_string()) files.push_back(folder / Path(name.get<std::string>()).filename());
  }
  return files;
}

bool is_data_file(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename().string();
  return !name.starts_with('.') && !name.ends_with(".md") && name != "dataset_info.json" &&
         name != "dataset_dict.json" && name != "LICENSE";
}

RecordStream open_text_rows(const Path& path, const RowLayout& layout,
                            const UnparsedKeys& unparsed) {
  auto lines = std::make_unique<LineReader>(path, layout.encoding);
  for (const auto& [mark, problem] : kOtherFormats) {
    if (lines->peek().starts_with(mark))
      throw InputError(fmt::format("{}: {}", lines->name(), problem));
  }
  while (!lines->peek().empty() && trim(lines->peek().substr(0, lines->peek().find('\n'))).empty())
    lines->next();
  const std::string_view start = trim(lines->peek());
  if (start.empty()) {
    throw InputError(lines->name() +
                     " holds no records; check the file, or the stage that writes it");
  }
  const std::string name = ascii_lower(path.filename().string());
  const bool is_table = contains(name, ".csv") || contains(name, ".tsv")
                            ? !start.starts_with("{\"")
                            : start[0] != '{' && start[0] != '[' && !contains(name, ".json");
  if (!is_table) return read_json_rows(std::move(lines), unparsed);

  const std::shared_ptr<LineReader> shared = std::move(lines);
  auto next = [shared, table = DelimitedReader(*shared)]() mutable -> std::optional<CellRow> {
    CellRow row;
    if (!table.next(row.cells)) return std::nullopt;
    row.origin = table.where();
    return row;
  };
  return read_table_rows(std::move(next), layout, shared->name());
}

}  // namespace

std::vector<Path> data_files_in(const Path& path) {
  if (path == "-" || !fs::is_directory(path)) return {path};
  std::vector<Path> files;
  if (fs::exists(path / "state.json")) {
    files = saved_dataset_files(path);
  } else {
    std::ranges::copy_if(fs::directory_iterator(path), std::back_inserter(files), is_data_file);
    std::ranges::sort(files);
  }
  if (files.empty()) throw InputError(path.string() + " is an empty folder; name a file");
  if (files.size() == 1 && fs::exists(path / "dataset_dict.json")) return data_files_in(files[0]);

  // Training and test questions must not pass for one set.
  const auto kind_of = [](const Path& file) {
    std::string kind = file.extension().string();
    for (const char* split : {"train", "test", "dev", "val"}) {
      if (contains(ascii_lower(file.filename().string()), split)) kind += split;
    }
    return kind;
  };
  const auto other = std::ranges::find_if(files, [&](const Path& file) {
    return fs::is_directory(file) || kind_of(file) != kind_of(files.front());
  });
  if (other == files.end()) return files;
  throw InputError(
      fmt::format("{} is a folder of several splits or kinds of file; name one of them, such as {}",
                  path.string(), other->string()));
}

RecordStream open_rows(const Path& path, const RowLayout& layout, const UnparsedKeys& unparsed) {
  const std::string mark = first_bytes(path);
  for (const auto& [arrow_mark, format] : kArrowMarks) {
    if (mark.starts_with(arrow_mark)) return read_arrow_rows(path, format);
  }
  if (mark.starts_with(kZipMark)) return read_table_rows(read_workbook(path), layout, path);
  return open_text_rows(path, layout, unparsed);
}

}  // namespace kgprobe
