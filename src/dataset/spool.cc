#include "dataset/spool.h"

#include <unistd.h>

#include "base/json_line.h"

namespace kgprobe {
namespace {

class SpoolReader final : public RecordSource {
 public:
  explicit SpoolReader(std::shared_ptr<std::fstream> file) : file_(std::move(file)) {}

  std::optional<Record> next() override {
    std::string origin;
    std::string line;
    file_->clear();
    if (!std::getline(std::getline(file_->seekg(offset_), origin, '\0'), line)) {
      if (file_->bad()) throw_file_error("read", "a temporary file");
      return std::nullopt;
    }
    offset_ = file_->tellg();
    return Record{.fields = parse_json_line(line), .origin = std::move(origin)};
  }

 private:
  std::shared_ptr<std::fstream> file_;
  std::streampos offset_ = 0;
};

}  // namespace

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

RecordStream Spool::read() const { return std::make_unique<SpoolReader>(file_); }

}  // namespace kgprobe
