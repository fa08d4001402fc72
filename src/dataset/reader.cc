#include "kgprobe/dataset/reader.h"

#include <fmt/format.h>

#include <map>

#include "dataset/held_records.h"
#include "dataset/rows.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"
#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/dataset/layouts.h"

namespace kgprobe {
namespace {

std::string dataset_name(const RecordFile& file) {
  if (!file.dataset.empty()) return file.dataset;
  if (file.path == "-") return "stdin";
  return (file.path.extension() == ".gz" ? file.path.stem() : file.path).stem().string();
}

void normalise(Record& record) {
  if (record.has("schema") && record.count("schema") > kRecordSchema) {
    record.reject(fmt::format("the record has schema {}, and this kgprobe reads {}; upgrade it",
                              record.count("schema"), kRecordSchema));
  }
  normalise_layout(record);
  for (const char* name : {"id", "dataset", "variant"}) {
    if (member(record.fields, name).is_number()) record.fields[name] = record.fields[name].dump();
  }
}

bool is_numbered(const Record& record) { return record.has("index") && record.has("of"); }

std::string content_id(const Record& record) {
  Hasher hasher;
  hasher.add(record.has("question") ? record.question() : to_line(record));
  if (record.has("choices")) {
    for (const std::string& choice : record.choices()) hasher.add(choice);
  }
  return hasher.finish().hex();
}

// Gives the record all of the reader's fields, first and in their documented order.
void complete(Record& record, const std::string& dataset) {
  Json fields = {{"schema", kRecordSchema},
                 {"dataset", record.has("dataset") ? record.text("dataset") : dataset},
                 {"id", record.has("id") ? record.id() : content_id(record)},
                 {"index", nullptr},
                 {"of", nullptr}};
  for (const char* name : {"question", "choices", "answer", "twins"}) {
    if (record.fields.contains(name)) fields[name] = nullptr;
  }
  for (const auto& [name, value] : record.fields.items()) {
    if (!value.is_null() || !fields.contains(name)) fields[name] = std::move(value);
  }
  record.fields = std::move(fields);
}

class RecordReader final : public RecordSource {
 public:
  RecordReader(std::vector<RecordFile> files, std::optional<std::size_t> limit,
               UnparsedKeys unparsed)
      : files_(std::move(files)),
        limit_(limit.value_or(SIZE_MAX)),
        unparsed_(std::move(unparsed)) {}

  std::optional<Record> next() override {
    while (rows_ || open_next_file()) {
      auto record = rows_->next();
      if (record) normalise(*record);
      if (!record) {
        close_file();
      } else if (is_stage_output(*record)) {
        if (is_beyond_limit(*record)) continue;
        complete(*record, dataset_);
        record->fields["of"] = std::min(record->count("of"), limit_);
        return record;
      } else {
        hold(std::move(*record));
        if (read_from_file_ == limit_) close_file();
      }
    }
    return held_.release();
  }

 private:
  bool open_next_file() {
    if (files_opened_ == files_.size()) return false;
    const RecordFile& file = files_[files_opened_++];
    rows_ = open_rows(file, unparsed_);
    dataset_ = dataset_name(file);
    read_from_file_ = 0;
    return true;
  }

  void close_file() {
    if (read_from_file_ == 0) {
      throw InputError(files_[files_opened_ - 1].path.string() +
                       " holds no questions; check the file");
    }
    rows_.reset();
  }

  bool is_beyond_limit(const Record& record) {
    if (record.count("index") < limit_) return false;
    if (record.has("choice_order")) {
      notices_.give_once(
          record.origin,
          "--limit leaves out variants, which come last; to keep them, give it to `vary` alone");
    }
    return true;
  }

  bool is_stage_output(const Record& record) {
    if (read_from_file_++ == 0) file_is_numbered_ = is_numbered(record);
    if (is_numbered(record) != file_is_numbered_) {
      record.reject(
          "only some records have `index` and `of`; give a stage's output and new "
          "questions as separate files");
    }
    if (file_is_numbered_ && record.count("index") >= record.count("of")) {
      record.reject_field("index", "less than `of`");
    }
    return file_is_numbered_;
  }

  void hold(Record record) {
    const bool has_own_id = record.has("id");
    complete(record, dataset_);
    Hasher identity;
    for (const char* name : {"dataset", "id", "variant", "model"}) {
      identity.add(dumped(member(record.fields, name)));
    }
    Sighting& sighting = sightings_[identity.finish()];
    if (++sighting.times == 1) {
      sighting.first = held_.size();
    } else if (has_own_id) {
      record.reject(fmt::format("the id \"{}\" is already used at {}; give each question its own",
                                record.id(), held_.origin(sighting.first)));
    } else {
      record.fields["id"] = fmt::format("{}-{}", record.id(), sighting.times);
    }
    held_.add(PackedRecord(record));
  }

  struct Sighting {
    std::size_t first = 0;
    std::size_t times = 0;
  };

  std::vector<RecordFile> files_;
  std::size_t limit_;
  UnparsedKeys unparsed_;
  std::size_t files_opened_ = 0;
  RecordStream rows_;
  std::string dataset_;
  std::size_t read_from_file_ = 0;
  bool file_is_numbered_ = false;
  HeldRecords held_;
  std::map<Hash128, Sighting> sightings_;
  Notices notices_;
};

}  // namespace

RecordStream read_records(std::vector<RecordFile> files, std::optional<std::size_t> limit,
                          UnparsedKeys unparsed) {
  return std::make_unique<RecordReader>(std::move(files), limit, std::move(unparsed));
}

}  // namespace kgprobe
