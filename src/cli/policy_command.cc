#include <fmt/format.h>

#include <utility>

#include "base/file_list.h"
#include "cli/commands.h"
#include "engine/inputs.h"
#include "engine/report.h"

namespace kgprobe {
namespace {

void fit_rules(const Settings& settings) {
  RecordStream rest = open_results(settings);
  std::optional<Record> first = rest->next();
  const Study* study = first ? studies_in(*first).front() : nullptr;
  // The first study then says what the records lack.
  if (study == nullptr || study->fit_policy == nullptr) study = all_studies().data();
  const RecordStream records =
      records_from([&] { return first ? std::exchange(first, std::nullopt) : rest->next(); });
  const FittedPolicy fitted = study->fit_policy(*records, settings);
  if (const Path folder = output_folder(settings); !folder.empty()) {
    OutputSet outputs;
    write_table(fitted.table, folder, outputs);
    outputs.add(folder / kPolicyFile, policy_file_text(study->name, fitted.rules));
    FileList(folder, "policy").commit(outputs);
  }
  write_file("-", to_terminal(fitted.table));
}

void apply_rule(Settings given) {
  protect_input(given.policy_file);
  if (!given.output.empty() && given.output != "-") refuse_if_input(given.output);
  const SavedRule saved = read_rule(given.policy_file, given);
  const auto study = std::ranges::find(all_studies(), saved.study, &Study::name);
  if (study == all_studies().end() || study->apply_policy == nullptr) saved.reject();
  given.layout.keeps_passages = study->keeps_passages;
  const Run run(with_fitted_settings(std::move(given), saved), Run::Mode::kStage);
  const Model& model = run.probed().model();
  if (const Json& fitted = member(saved.settings, "fingerprint");
      fitted.is_string() && fitted != model.fingerprint()) {
    throw InputError(fmt::format(
        "{} was fitted for {}, and {} has other weights; give that model, or fit a "
        "rule for this one",
        saved.file.string(), saved.settings.at("name").get<std::string>(), model.name()));
  }
  write_records(study->apply_policy(saved, run), run.settings());
  run.rest();
}

}  // namespace

void policy_command(const Settings& settings) {
  if (settings.policy_file.empty()) {
    fit_rules(settings);
  } else {
    apply_rule(settings);
  }
}

}  // namespace kgprobe
