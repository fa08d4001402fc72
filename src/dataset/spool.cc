#include "dataset/spool.h"

#include <unistd.h>

#include "base/json_line.h"

namespace kgprobe {

Spool::Spool(RecordStream records, const Path& folder) {
  std::filesystem::create_directories(folder);
  std::string name = folder / ".spool-XXXXXX";
  if (!FileDescriptor(mkstemp(name.data())).is_open()) throw_file_error("write in", folder);
  file_ = std::make_shared<std::fstream>(name);
  unlink(name.c_str());
  while (const auto record = records->next()) {
    if (!(*file_ << record->origin << '\0' << to_line(*record))) break;
  }
  if (!file_->flush()) throw_file_error("write in", folder);
  records.reset();
}

RecordStream Spool::read() const {
  return records_from(
      [file = file_, offset = std::streampos(0)]() mutable -> std::optional<Record> {
        std::string origin;
        std::string line;
        file->clear();
        if (!std::getline(std::getline(file->seekg(offset), origin, '\0'), line)) {
          if (file->bad()) throw_file_error("read", "a temporary file");
          return std::nullopt;
        }
        offset = file->tellg();
        return Record{.fields = parse_json_line(line), .origin = std::move(origin)};
      });
}

}  // namespace kgprobe
