#include <fmt/format.h>

#include <set>

#include "kgprobe/acceptance/extract_paths.h"
#include "kgprobe/acceptance/intervene.h"
#include "kgprobe/acceptance/score.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/pipeline/commands.h"
#include "pipeline/inputs.h"
#include "pipeline/manifest.h"
#include "pipeline/scoring_job.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

// Before any download or scoring, so that a slip in the last file costs nothing.
void check_questions(const Settings& settings) {
  if (settings.questions.empty()) {
    throw InputError("no questions are named; give --config FILE with `questions`, or -i FILE");
  }
  for (const RecordFile& file : question_files(settings)) {
    if (file.path == "-" || (fs::exists(file.path) && !fs::is_regular_file(file.path))) {
      throw InputError(file.path.string() + " is not a plain file, which `run` needs; name one");
    }
  }

  const RecordStream records = vary(open_questions(settings), settings.variants);
  while (const auto record = records->next()) {
    read_passages(*record);
    with_own_templates({}, *record);
    if (record->has("evidence")) read_evidence(*record, settings.sampling);
  }
}

// Keeps each stage's output as it passes.
class StageFiles {
 public:
  StageFiles(Path run_folder, std::string model_folder, OutputSet& outputs)
      : run_folder_(std::move(run_folder)),
        model_folder_(std::move(model_folder)),
        outputs_(&outputs) {}

  RecordStream keep(std::string_view stage, RecordStream records) {
    OutputFile& file = outputs_->add(
        run_folder_ / names_.emplace_back(fmt::format("{}/{}.jsonl", model_folder_, stage)));
    return transform_records(std::move(records),
                             [&file](Record& record) { file.write(to_line(record)); });
  }

  const std::vector<std::string>& names() const { return names_; }

 private:
  Path run_folder_;
  std::string model_folder_;
  OutputSet* outputs_;
  std::vector<std::string> names_;
};

class Run {
 public:
  explicit Run(const Settings& settings)
      : settings_(&settings),
        graph_(open_graph_if_named(settings)),
        manifest_(settings),
        report_(settings.report) {}

  void add_model(const Model& model) {
    const Settings& settings = *settings_;
    StageFiles files(settings.output, folder_for(model), outputs_);
    ScoringJob job(model, settings.usable_cache());

    RecordStream records = open_questions(settings);
    if (settings.variants.has_variants()) {
      records = files.keep("vary", vary(std::move(records), settings.variants));
    }
    if (graph_) {
      records = files.keep("ground", ground(std::move(records), *graph_, settings.grounding));
      records = files.keep("extract-paths",
                           extract_paths(std::move(records), *graph_,
                                         StatementStyle(settings.style), settings.sampling));
    }
    records = files.keep("score", score(std::move(records), model, job.queue(), settings.prompt));
    records = files.keep("stratify", stratify(std::move(records), settings.band_edges()));
    records = files.keep("intervene", intervene(std::move(records), model, job.queue(),
                                                settings.prompt, make_planner(settings, graph_)));
    PrecisionError error;
    while (const auto record = records->next()) {
      report_.add(*record);
      error.add_checks(*record);
    }
    manifest_.add_model(model, Prompter(model, settings.prompt), files.names(), job.finish(),
                        error);
  }

  void finish() {
    const Path folder = settings_->output;
    const std::string text = report_.finish(folder / "report", outputs_);
    outputs_.add(folder / kManifestFile, manifest_.text());
    outputs_.commit();
    write_file("-", text);
    log_info("wrote " + folder.lexically_normal().string());
  }

 private:
  std::string folder_for(const Model& model) {
    // A served model's name may be any text, such as a path on its server.
    const std::string stem =
        replace_all(model.name().substr(
                        std::min(model.name().find_first_not_of("./"), model.name().size() - 1)),
                    "/", "--");
    std::string name = stem;
    for (int copy = 2; !folders_.insert(name).second; ++copy)
      name = fmt::format("{}-{}", stem, copy);
    return name;
  }

  const Settings* settings_;
  std::optional<Graph> graph_;
  Manifest manifest_;
  OutputSet outputs_;
  Report report_;
  std::set<std::string> folders_ = {".", "report", kManifestFile};
};

}  // namespace

void run_command(const Settings& settings) {
  if (settings.dry_run) {
    dry_run_command(settings);
    return;
  }
  if (settings.output.empty() || settings.output == "-") {
    throw InputError("no output folder is named; give --config FILE with `output`, or -o FOLDER");
  }

  check_questions(settings);
  const std::vector<Model> models = open_models(settings);
  Run run(settings);
  for (const Model& model : models) run.add_model(model);
  run.finish();
}

}  // namespace kgprobe
