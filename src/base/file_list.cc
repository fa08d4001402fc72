#include "base/file_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <ranges>

#include "base/lists.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {
namespace {

[[noreturn]] void refuse_files(const Path& folder, std::vector<std::string> names,
                               std::string_view cause) {
  constexpr std::size_t kMaxNamed = 8;
  const std::size_t more = names.size() - std::min(names.size(), kMaxNamed);
  names.resize(names.size() - more);
  throw InputError(fmt::format("{} holds {}{}, which {}; move or delete {}, or name another folder",
                               folder.lexically_normal().string(), join(names, ", "),
                               more > 0 ? fmt::format(" and {} more", more) : "", cause,
                               names.size() == 1 ? "it" : "them"));
}

}  // namespace

FileList::FileList(Path folder, std::string_view command)
    : folder_(std::move(folder)), file_(folder_ / fmt::format(".kgprobe-{}", command)) {
  std::ifstream list(file_);
  for (std::string line; std::getline(list, line);) {
    const std::vector<std::string_view> parts = split(line, '\t');
    const std::string name(parts.front());
    if (name.empty() || name.starts_with('.') || contains(name, "/")) continue;
    if (parts.size() > 1) {
      checksums_[name].emplace(parts[1]);
      continue;
    }
    // Release 0.1.0 listed a table by its stem, and only the date can show a later edit.
    for (const char* extension : {"", ".csv", ".md", ".json", ".tex"}) {
      const Path file = folder_ / (name + extension);
      if (contains(name, ".") != (*extension == '\0') || !is_regular_file(file)) continue;
      const bool is_later =
          last_write_time(file) > last_write_time(file_) + std::chrono::seconds(10);
      checksums_[name + extension] = {is_later ? "" : file_sha256(file)};
    }
  }
}

std::vector<std::string> FileList::names() const {
  return filtered(checksums_ | std::views::keys,
                  [&](const std::string& name) { return is_regular_file(folder_ / name); });
}

bool FileList::is_edited(const std::string& name) const {
  return checksums_.contains(name) && !checksums_.at(name).contains(file_sha256(folder_ / name));
}

FileList::Checksums FileList::checksums_of(OutputSet& outputs) const {
  Checksums checksums;
  for (const auto& [path, file] : outputs.files()) {
    if (folder_ / path.filename() == path) checksums[path.filename()] = {file->sha256()};
  }
  return checksums;
}

std::vector<std::string> FileList::replaced_by(const Checksums& outputs) const {
  std::vector<std::string> names;
  for (const auto& [name, checksum] : outputs) {
    if (is_regular_file(folder_ / name) && !checksum.contains(file_sha256(folder_ / name)))
      names.push_back(name);
  }
  return names;
}

void FileList::refuse_unlisted(const std::vector<std::string>& names) const {
  const std::vector<std::string> unlisted = filtered(names, [&](const std::string& name) {
    return !checksums_.contains(name) && exists(folder_ / name);
  });
  if (!unlisted.empty()) refuse_files(folder_, unlisted, "kgprobe has no record of writing");
}

void FileList::refuse_unlisted(OutputSet& outputs) const {
  refuse_unlisted(replaced_by(checksums_of(outputs)));
}

void FileList::write(const Checksums& checksums) const {
  std::string text;
  for (const auto& [name, sums] : checksums) {
    for (const std::string& sum : sums) text += fmt::format("{}\t{}\n", name, sum);
  }
  write_file(file_, text);
}

void FileList::commit(OutputSet& outputs) const {
  const Checksums fresh = checksums_of(outputs);
  std::vector<std::string> edited = replaced_by(fresh);
  refuse_unlisted(edited);
  std::erase_if(edited, [&](const std::string& name) { return !is_edited(name); });
  if (!edited.empty()) refuse_files(folder_, edited, "changed after kgprobe's last writing");

  outputs.close();
  Checksums either = checksums_;
  for (const auto& [name, checksum] : fresh) either[name].insert(*checksum.begin());
  write(either);
  outputs.commit();
  for (const std::string& name : names()) {
    if (!fresh.contains(name) && !is_edited(name) && !is_input(folder_ / name))
      remove(folder_ / name);
  }
  write(fresh);
}

}  // namespace kgprobe
