#include "dataset/reader.h"

#include <fmt/format.h>

#include "base/limits.h"
#include "base/log.h"
#include "base/strings.h"
#include "dataset/formats/rows.h"
#include "dataset/own_records.h"
#include "dataset/question_file.h"
#include "dataset/trec_runs.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {
namespace {

std::string dataset_name(const RecordFile& file) {
  if (!file.dataset.empty()) return file.dataset;
  if (file.path == "-") return "stdin";
  if (std::filesystem::is_directory(file.path))
    return std::filesystem::canonical(file.path).filename().string();
  return (file.path.extension() == ".gz" ? file.path.stem() : file.path).stem().string();
}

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
  for (const char* name : {"id", "dataset", "variant"}) {
    if (record[name].is_number()) record.fields[name] = record.fields[name].dump();
  }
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

// The rows of a file, or of all the files of a folder. `unparsed` must outlive them.
RecordStream file_rows(const RecordFile& file, const UnparsedKeys& unparsed) {
  return records_from([paths = data_files_in(file.path), layout = file.layout, &unparsed,
                       opened = std::size_t{0},
                       rows = RecordStream()]() mutable -> std::optional<Record> {
    while (true) {
      if (auto row = rows ? rows->next() : std::nullopt) return row;
      rows.reset();
      if (opened == paths.size()) return std::nullopt;
      rows = open_rows(paths[opened++], layout, unparsed);
    }
  });
}

class RecordReader final : public RecordSource {
 public:
  RecordReader(std::vector<RecordFile> files, std::optional<std::size_t> limit,
               UnparsedKeys unparsed)
      : files_(std::move(files)),
        limit_(limit.value_or(SIZE_MAX)),
        unparsed_(std::move(unparsed)) {}

  std::optional<Record> next() override {
    while (rows_ || files_opened_ < files_.size()) {
      auto record = rows_ ? rows_->next() : open_next_file();
      if (!record) {
        rows_.reset();
        continue;
      }
      if (!is_numbered(*record)) reject_mixture(*record);
      check_own_record(*record);
      if (record->count("index") >= record->count("of"))
        record->reject_field("index", "less than `of`");
      if (is_beyond_limit(*record)) continue;
      complete(*record, dataset_);
      record->provenance = files_[files_opened_ - 1].provenance;
      record->fields["of"] = std::min(record->count("of"), limit_);
      return record;
    }
    return held_.release();
  }

 private:
  // Returns the first record of a stage's output. A file of questions is held instead.
  std::optional<Record> open_next_file() {
    const RecordFile& file = files_[files_opened_++];
    rows_ = unnest_rows(file_rows(file, unparsed_), file.layout);
    if (file.runs) rows_ = file.runs->join(std::move(rows_));
    dataset_ = dataset_name(file);
    auto row = rows_->next();
    if (row && is_numbered(*row)) return row;

    QuestionFile questions(file, limit_);
    for (; row; row = questions.wants_rows() ? rows_->next() : std::nullopt) {
      if (is_numbered(*row)) reject_mixture(*row);
      if (held_.size() + questions.size() == kMaxQuestions) {
        row->reject(
            fmt::format("there are over {} questions; split them, or give --limit", kMaxQuestions));
      }
      questions.add(std::move(*row));
    }
    questions.decide();
    while (auto question = questions.next())
      hold(std::move(question->record), question->has_own_id);
    return std::nullopt;
  }

  [[noreturn]] static void reject_mixture(const Record& record) {
    record.reject(
        "only some records have `index` and `of`; give a stage's output and new questions as "
        "separate files");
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

  struct Sighting {
    std::string origin;
    std::size_t times = 0;
  };

  Sighting& sighting_of(const Record& record) {
    Hasher identity;
    for (const char* name : {"dataset", "id", "variant", "model"})
      identity.add(dumped(record[name]));
    return sightings_[identity.finish()];
  }

  void hold(Record record, bool has_own_id) {
    has_own_id &= record.has("id");
    complete(record, dataset_);
    Sighting* sighting = &sighting_of(record);
    // The id with its number may be another question's too.
    for (; ++sighting->times > 1; sighting = &sighting_of(record)) {
      if (has_own_id) {
        record.reject(fmt::format("the id \"{}\" is already used at {}; give each question its own",
                                  record.id(), sighting->origin));
      }
      record.fields["id"] = fmt::format("{}-{}", record.id(), sighting->times);
    }
    if (has_own_id) sighting->origin = record.origin.substr(record.origin.rfind('/') + 1);
    held_.add(record);
  }

  std::vector<RecordFile> files_;
  std::size_t limit_;
  UnparsedKeys unparsed_;
  std::size_t files_opened_ = 0;
  RecordStream rows_;
  std::string dataset_;
  HeldRecords held_;
  std::map<Hash128, Sighting> sightings_;
  Notices notices_;
};

}  // namespace

std::vector<Path> files_read_for(const RecordFile& file) {
  std::vector<Path> files = data_files_in(file.path);
  if (Path labels = file.labels.empty() ? labels_beside(file.path) : file.labels; !labels.empty())
    files.push_back(std::move(labels));
  return files;
}

RecordStream read_records(std::vector<RecordFile> files, std::optional<std::size_t> limit,
                          UnparsedKeys unparsed) {
  return std::make_unique<RecordReader>(std::move(files), limit, std::move(unparsed));
}

}  // namespace kgprobe
