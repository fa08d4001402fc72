#include "dataset/held_records.h"

#include <unistd.h>

#include "base/json_line.h"

namespace kgprobe {

void HeldRecords::add(const Record& record) {
  constexpr std::size_t kMaxInMemory = std::size_t{64} << 20U;
  ++added_;
  if (bytes_ < kMaxInMemory) {
    bytes_ += in_memory_.emplace_back(record).line.size() + record.origin.size();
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
  if (!in_memory_.empty()) {
    record = in_memory_.front().unpack();
    in_memory_.pop_front();
    return record;
  }
  std::string line;
  if (!std::getline(std::getline(on_disk_, record.origin, '\0'), line))
    throw_file_error("read", "a temporary file");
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
