#include "dataset/held_records.h"

#include <unistd.h>

#include <tuple>

#include "base/json_line.h"

namespace kgprobe {

void HeldRecords::add(const Record& record) {
  constexpr std::size_t kMaxInMemory = std::size_t{64} << 20U;
  ++added_;
  if (bytes_ < kMaxInMemory) {
    const auto& [origin, line] = in_memory_.emplace_back(record.origin, to_line(record));
    bytes_ += origin.size() + line.size();
    return;
  }
  const Path folder = std::filesystem::temp_directory_path();
  if (!on_disk_.is_open()) {
    std::string name = folder / "kgprobe-XXXXXX";
    if (!FileDescriptor(mkstemp(name.data())).is_open()) throw_file_error("write in", folder);
    on_disk_.open(name);
    unlink(name.c_str());
  }
  if (!(on_disk_ << record.origin << '\0' << to_line(record))) throw_file_error("write in", folder);
}

std::optional<Record> HeldRecords::take() {
  if (taken_ == added_) return std::nullopt;
  if (taken_++ == 0 && on_disk_.is_open() && (!on_disk_.flush() || !on_disk_.seekg(0)))
    throw_file_error("write in", std::filesystem::temp_directory_path());
  Record record;
  std::string line;
  if (!in_memory_.empty()) {
    std::tie(record.origin, line) = std::move(in_memory_.front());
    in_memory_.pop_front();
  } else if (!std::getline(std::getline(on_disk_, record.origin, '\0'), line)) {
    throw_file_error("read", "a temporary file");
  }
  record.fields = parse_json_line(line);
  return record;
}

std::optional<Record> HeldRecords::release() {
  auto record = take();
  if (record) {
    record->fields["index"] = taken_ - 1;
    record->fields["of"] = added_;
  }
  return record;
}

}  // namespace kgprobe
