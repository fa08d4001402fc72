#include "engine/chain.h"

#include <algorithm>

#include "base/held_warnings.h"
#include "base/lists.h"
#include "dataset/named_data.h"
#include "dataset/spool.h"
#include "engine/inputs.h"
#include "engine/run_folder.h"

namespace kgprobe {
namespace {

bool works_alone(const Stage* stage) { return stage->work == Stage::Work::kAlone; }

Chain stages_in(const Studies& studies) {
  Chain chain;
  for (const Study* study : studies) {
    for (const Stage& stage : study->stages) {
      if (std::ranges::count(chain, stage.name, &Stage::name) == 0) chain.push_back(&stage);
    }
  }
  return chain;
}

Spool spool_and_rest(RecordStream records, const Run& run) {
  Spool spool(std::move(records), run.settings().output);
  run.rest();
  return spool;
}

RecordStream connect(RecordStream records, const Chain& chain, const Run& run,
                     std::span<StageFiles> copies) {
  auto under_way = Stage::Work::kLight;
  for (const Stage* stage : chain) {
    if (under_way == Stage::Work::kAlone ||
        (under_way == Stage::Work::kScores && works_alone(stage))) {
      records = spool_and_rest(std::move(records), run).read();
      under_way = Stage::Work::kLight;
    }
    records = stage->start(std::move(records), run);
    for (StageFiles& files : copies) records = files.keep(stage->name, std::move(records));
    under_way = std::max(under_way, stage->work);
  }
  return records;
}

void run_branch(const Branch& branch, const Chain& chain, RecordStream records, StageFiles& files,
                RunFolder& folder) {
  const Run& run = branch.run;
  run.unload_others();
  records = connect(std::move(records), chain, run, {&files, 1});
  PrecisionError error;
  Record last;
  const std::string label = run.probed_label();
  const auto provenance = provenance_in(folder.manifest().fields(), label);
  while (auto record = records->next()) {
    record->provenance = provenance;
    folder.add_result(*record);
    for (const Stage* stage : chain) {
      if (stage->check_field != nullptr) error.add_check(*record, *stage->check_field);
    }
    last = std::move(*record);
  }
  records.reset();
  run.rest();

  Json entry = Json::object();
  for (const Study* study : branch.studies) entry.update(study->describe(run, last));
  if (!label.empty()) entry["label"] = label;
  const Model& model = run.probed(!has_scoring_study(run.settings())).model();
  if (is_lower_precision(model.dtype())) entry["precision_error"] = error.to_json();
  folder.manifest().add_model(model, std::move(entry), files.names());
}

// Nothing if it cannot be read twice, or would have to be downloaded.
std::optional<Record> first_question(const Settings& settings) {
  if (settings.questions.empty()) return std::nullopt;
  const std::string& first = settings.questions.front();
  if (is_data_name(first) || first == "-" || std::filesystem::is_other(first)) return std::nullopt;
  std::optional<Record> record;
  HeldWarnings unsaid;  // The run itself gives them.
  unsaid.hold_during([&] { record = read_records({question_files(settings).front()}, 1)->next(); });
  return record;
}

}  // namespace

void settle_studies(Settings& settings) {
  if (const auto first = settings.is_study_given ? std::nullopt : first_question(settings)) {
    for (const Study& study : all_studies()) {
      if (study.suits != nullptr && study.suits(*first)) settings.studies = {study.name};
    }
  }
  settings.layout.keeps_passages =
      std::ranges::any_of(chosen_studies(settings), &Study::keeps_passages);
}

const Study& study_named(std::string_view name) {
  return *std::ranges::find(all_studies(), name, &Study::name);
}

Studies chosen_studies(const Settings& settings) {
  return mapped(settings.studies, [](const std::string& name) { return &study_named(name); });
}

bool has_scoring_study(const Settings& settings) {
  return std::ranges::any_of(chosen_studies(settings),
                             [&](const Study* study) { return study->scores(settings); });
}

Chain declared_stages() { return stages_in(addresses_of(all_studies())); }

Chain chain_of(const Studies& studies, const Settings& settings,
               const std::set<std::string>& skipped) {
  Chain chain = stages_in(studies);
  std::erase_if(chain, [&](const Stage* stage) {
    return !stage->needs.is_met(settings) || skipped.contains(stage->name);
  });
  std::ranges::stable_sort(chain, {}, &Stage::phase);
  return chain;
}

std::vector<Branch> branches_of(const Run& run) {
  const Studies studies = chosen_studies(run.settings());
  std::vector<Branch> branches = {{run, studies}};
  for (const Study* study : studies) {
    if (study->further_passes == nullptr) continue;
    for (Study::Pass& pass : study->further_passes(run.settings()))
      branches.push_back({run.with(std::move(pass.settings)), {study}, pass.suffix});
  }
  return branches;
}

std::set<std::string> check_run(const Run& run) {
  const Studies studies = chosen_studies(run.settings());
  require_models(run.settings());
  std::set<std::string> skipped;
  for (const Study* study : studies) skipped.merge(study->check_questions(run));
  for (const Study* study : studies) study->check_models(run);
  return skipped;
}

void run_studies(const Settings& settings) {
  RunFolder::check(settings);
  const Run run(settings, Run::Mode::kWhole);
  const std::set<std::string> skipped = check_run(run);
  const Studies studies = chosen_studies(settings);

  RunFolder folder(settings);
  std::vector<Branch> branches;
  std::vector<StageFiles> files;
  for (std::size_t i = 0; i < settings.models.size(); ++i) {
    for (const Branch& branch : branches_of(run.for_model(i))) {
      branches.push_back(branch);
      files.push_back(folder.files_for(
          branch.run.probed(!has_scoring_study(settings)).model().name() + branch.suffix));
    }
  }

  // What another model writes into the questions is written once for all the probed ones.
  const Chain whole = chain_of(studies, settings, skipped);
  Chain shared = whole;
  std::erase_if(shared, [](const Stage* one) { return one->phase != Stage::Phase::kQuestions; });
  std::optional<Spool> questions;
  if (std::ranges::any_of(shared, works_alone))
    questions =
        spool_and_rest(connect(open_input(*whole.front(), settings), shared, run, files), run);
  for (std::size_t i = 0; i < branches.size(); ++i) {
    Chain own = chain_of(branches[i].studies, settings, skipped);
    if (questions)
      std::erase_if(own, [](const Stage* one) { return one->phase == Stage::Phase::kQuestions; });
    run_branch(branches[i], own,
               questions ? questions->read() : open_input(*whole.front(), settings), files[i],
               folder);
  }
  folder.finish();
}

void run_one_stage(const Stage& stage, Settings settings) {
  settings.layout.keeps_passages = stage.keeps_passages;
  const Run run(settings, Run::Mode::kStage);
  write_records(stage.start(open_input(stage, settings), run), settings);
  run.rest();
}

}  // namespace kgprobe
