#include "engine/inputs.h"

#include <unistd.h>

#include "base/held_warnings.h"
#include "base/output_file.h"
#include "base/strings.h"
#include "dataset/named_data.h"
#include "dataset/read_ahead.h"
#include "engine/manifest.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

Path locate(const std::string& path_or_name, const Settings& settings) {
  if (!is_data_name(path_or_name)) return path_or_name;
  return fetch_named_data(path_or_name, settings.cache_folder(), settings.data_mirror);
}

RecordStream in_shard(RecordStream records, const Settings& settings) {
  if (!settings.cluster.shard) return records;
  std::string inputs;
  for (const RecordFile& file : question_files(settings)) {
    for (const Path& part : files_read_for(file)) {
      if (!std::filesystem::is_regular_file(part)) continue;
      inputs = Hasher().add(inputs).add(file_sha256(part, settings.usable_cache())).finish().hex();
    }
  }
  // The same bytes may be read as other questions.
  const RowLayout& layout = settings.layout;
  if (!inputs.empty() &&
      (!layout.columns.empty() || layout.answers_from || layout.encoding != kDefaultEncoding)) {
    inputs = Hasher()
                 .add(inputs)
                 .add(dumped({layout.columns, value_or_null(layout.answers_from), layout.encoding}))
                 .finish()
                 .hex();
  }
  return take_shard(std::move(records), *settings.cluster.shard, inputs);
}

}  // namespace

std::vector<RecordFile> question_files(const Settings& settings) {
  if (settings.questions.empty() && isatty(STDIN_FILENO) == 1)
    throw InputError("there is no input; give -i FILE, or pipe records in");
  const auto sources =
      settings.questions.empty() ? std::vector<std::string>{"-"} : settings.questions;
  if (!settings.questions.empty() && !settings.labels.empty() &&
      settings.labels.size() != sources.size())
    throw InputError("`labels` needs one file for each file of questions; give as many");
  std::vector<RecordFile> files;
  for (const std::string& source : sources) {
    const bool takes_own_name = settings.dataset.empty() && is_data_name(source);
    RecordFile file{locate(source, settings), takes_own_name ? source : settings.dataset,
                    settings.layout};
    file.runs = settings.trec_runs;
    if (is_data_name(source)) file.layout.encoding = kDefaultEncoding;
    if (!settings.labels.empty()) file.labels = settings.labels[files.size()];
    files.push_back(std::move(file));
  }
  return files;
}

RecordStream read_questions(const Settings& settings) {
  const std::vector<RecordFile> files = question_files(settings);
  for (const RecordFile& file : files) std::ranges::for_each(files_read_for(file), protect_input);
  return read_records(files, settings.limit);
}

RecordStream open_questions(const Settings& settings) {
  return in_shard(read_questions(settings), settings);
}

RecordStream open_variants(const Settings& settings) {
  return in_shard(vary(read_questions(settings), settings.variants), settings);
}

Labels run_labels(const Settings& settings) {
  Labels labels = settings.report.labels;
  HeldWarnings unsaid;  // The run itself gives them.
  for (std::size_t i = 0; i < settings.question_labels.size(); ++i) {
    if (settings.question_labels[i].empty()) continue;
    unsaid.hold_during([&] {
      if (const auto first = read_records({question_files(settings).at(i)}, 1)->next())
        labels.chosen.try_emplace(first->text("dataset"), settings.question_labels[i]);
    });
  }
  return labels;
}

RecordStream open_results(const Settings& settings) {
  if (!join(settings.question_labels, "").empty()) {
    throw InputError(
        "only the questions of `run` take a `label`; to rename what is in these results, give "
        "--display-names '{NAME: LABEL}'");
  }
  std::vector<RecordFile> files;
  for (const RecordFile& file : question_files(settings)) {
    for (RecordFile& results : result_files(file.path)) {
      protect_input(results.path);
      results.dataset = file.dataset;
      files.push_back(std::move(results));
    }
  }
  return read_ahead(
      read_records(files, settings.limit,
                   {.dropped = {"concepts", "evidence", "noise", "passages", "contexts"},
                    .as_text = {"statements"}}));
}

void write_records(const RecordStream& records, const Settings& settings) {
  OutputFile file(settings.output.empty() ? "-" : settings.output);
  while (const auto record = records->next()) file.write(to_line(*record));
  file.commit();
}

Path output_folder(const Settings& settings) {
  return settings.output == "-" ? "" : settings.output;
}

Path graph_file(const Settings& settings) {
  if (settings.graph.empty()) throw InputError("no graph is named; give --graph FILE");
  return locate(settings.graph, settings);
}

Graph open_graph(const Settings& settings) {
  GraphLayout layout = settings.graph_layout;
  if (layout.encoding.empty() && !is_data_name(settings.graph))
    layout.encoding = settings.layout.encoding;
  if (layout.encoding.empty()) layout.encoding = kDefaultEncoding;
  return open_graph(graph_file(settings), settings.graph_preset, settings.usable_cache(), layout);
}

ModelOptions model_options(const Settings& settings) {
  ModelOptions options = settings.model;
  options.cache_folder = settings.usable_cache();
  options.check_seed = settings.sampling.seed;
  return options;
}

void require_models(const Settings& settings) {
  if (!settings.models.empty()) return;
  throw InputError("no model is named; give --model google/flan-t5-small, or `models` in a config");
}

const ModelSpec& only_model(const Settings& settings) {
  require_models(settings);
  if (settings.models.size() == 1) return settings.models.front();
  throw InputError("a single stage takes one model; choose it with --model, or use `kgprobe run`");
}

}  // namespace kgprobe
