#include "engine/run_folder.h"

#include <fmt/format.h>

#include "base/log.h"
#include "base/strings.h"
#include "engine/earlier_run.h"
#include "engine/inputs.h"
#include "engine/user_files.h"

namespace kgprobe {

RecordStream StageFiles::keep(std::string_view stage, RecordStream records) {
  OutputFile& file =
      run_->add_file(names_.emplace_back(fmt::format("{}/{}.jsonl", own_folder_, stage)));
  return transform_records(std::move(records),
                           [&file](Record& record) { file.write(to_line(record)); });
}

void RunFolder::check(const Settings& settings) {
  if (settings.output.empty() || settings.output == "-") {
    throw InputError("no output folder is named; give --config FILE with `output`, or -o FOLDER");
  }
  if (settings.questions.empty()) {
    throw InputError("no questions are named; give --config FILE with `questions`, or -i FILE");
  }
  for (const RecordFile& file : question_files(settings)) {
    if (file.path == "-" || std::filesystem::is_other(file.path)) {
      throw InputError(file.path.string() + " is not a plain file, which `run` needs; name one");
    }
    std::ranges::for_each(files_read_for(file), protect_input);
  }
  // Now, and not only at the end of a long run.
  EarlierRun(settings.output).refuse_inputs();
  FileList(Path(settings.output) / kReportFolder, "report")
      .refuse_unlisted({"index.html", "report.tex"});
}

Path shard_folder(const Path& run_folder, Shard shard) {
  return run_folder / fmt::format("{}{}-of-{}", kShardPrefix, shard.index, shard.of);
}

RunFolder::RunFolder(Path folder, Manifest manifest, const Settings& settings)
    : folder_(std::move(folder)), manifest_(std::move(manifest)), report_(settings) {}

OutputFile& RunFolder::add_file(const std::string& name) {
  if (!EarlierRun(folder_).lists(name)) require_replaceable(folder_ / name);
  return outputs_.add(folder_ / name);
}

RunFolder::RunFolder(const Settings& settings)
    : RunFolder(settings.output, Manifest(settings), settings) {
  if (!settings.cluster.shard) return;
  folder_ = shard_folder(folder_, *settings.cluster.shard);
  report_.reset();
}

void RunFolder::add_result(const Record& record) {
  if (report_) report_->add(record);
}

StageFiles RunFolder::files_for(const std::string& model_name) {
  // A served model's name may be any text, such as a path on its server.
  const std::string stem = replace_all(
      model_name.substr(std::min(model_name.find_first_not_of("./"), model_name.size() - 1)), "/",
      "--");
  std::string name = stem;
  for (int copy = 2; !taken_.insert(name).second; ++copy) name = fmt::format("{}-{}", stem, copy);
  return {*this, name};
}

// Two runs into one folder must not leave some files of each.
void RunFolder::commit() {
  outputs_.close();
  const FileLock lock(folder_ / ".lock");
  FileList(folder_ / kReportFolder, "report").refuse_unlisted(outputs_);
  EarlierRun earlier(folder_);
  if (earlier.is_changed_by(outputs_) || earlier.differs_from(manifest_.fields()))
    earlier.set_aside(/*with_shards=*/!manifest_.fields().contains("shards"));
  if (report_) {
    FileList(folder_ / kReportFolder, "report").commit(outputs_);
    return;
  }
  outputs_.commit();
  // Until the merge, the run that these shards replace must not pass for theirs.
  const FileLock outer_lock(folder_.parent_path() / ".lock");
  if (const EarlierRun whole(folder_.parent_path()); whole.differs_from(manifest_.fields()))
    whole.set_aside(/*with_shards=*/false);
}

void RunFolder::finish() {
  const std::string text = report_ ? report_->finish(folder_ / kReportFolder, outputs_) : "";
  manifest_.inherit_gpus(folder_);
  outputs_.add(folder_ / kManifestFile, manifest_.text());
  commit();
  log_info("wrote " + folder_.lexically_normal().string());
  write_file("-", text);
  if (report_) report_->enforce_gates();
}

}  // namespace kgprobe
