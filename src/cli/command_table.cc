#include "cli/command_table.h"

#include "cli/commands.h"
#include "engine/chain.h"
#include "engine/inputs.h"

namespace kgprobe {
namespace {

void run_command(const Settings& settings) {
  if (settings.dry_run) {
    dry_run(settings);
  } else if (settings.cluster.slurm_jobs && !settings.cluster.shard) {
    submit_to_slurm(settings);
  } else {
    run_studies(settings);
  }
}

void index_command(const Settings& settings) {
  const Graph graph = open_graph(settings);
  if (!settings.output.empty()) write_file(settings.output, graph.index_bytes());
}

std::string stage_group(const Stage& stage) {
  const auto studies = filtered(all_studies(), [&](const Study& study) {
    return std::ranges::count(study.stages, stage.name, &Stage::name) > 0;
  });
  return studies.size() == 1 ? "Single stages of the " + studies.front().name + " study"
                             : "Single stages that prepare questions, in a pipe of JSONL";
}

// The stages bring their own groups.
std::vector<Command> in_groups(std::vector<Command> commands) {
  std::vector<Command> sorted;
  const auto take = [&](const char* group, std::string_view names) {
    for (const std::string_view name : split(names, ' '))
      sorted.emplace_back(*std::ranges::find(commands, name, &Command::name)).group = group;
  };
  take("Running a study", "init run prompts doctor merge");
  take("Reading its results", "report compare explain policy export");
  std::ranges::copy_if(commands, std::back_inserter(sorted),
                       [](auto& one) { return !one.group.empty(); });
  take("Upkeep", "index cache schema completion");
  return sorted;
}

// clang-format off
std::vector<Command> list_commands() {
  const std::string reading = "always working output questions layout ";
  const std::string reporting = "reanalysis results page names require ";
  std::string chained = reading + "study shard ";
  for (const Stage* stage : declared_stages()) chained += stage->uses + ' ';

  std::vector<Command> commands = {
      {"init", "study", init_command, "Write a config and sample data to start from, for one --study or for each", "my-study", "[FOLDER]"},
      {"run", chained + reporting + "run", run_command, "Run a whole study for each model, and write its report",
       "--config experiment.yaml --limit 10"}};
  for (const Stage* stage : declared_stages()) {
    commands.push_back({stage->name, reading + "shard " + stage->uses,
                        std::bind_front(run_one_stage, *stage), stage->help, stage->example, "", stage_group(*stage)});
  }
  commands.insert(commands.end(), {
      {"report", reading + reporting, report_command, "Make the tables, figures and page from a run",
       "-i runs/first -o report"},
      {"compare", reading + "reanalysis results names require", compare_command,
       "Test the differences between runs A and B; or with -i, between two models or conditions of one run",
       "runs/first runs/second", "A B"},
      {"explain", reading + "reanalysis", explain_command,
       "Show how each statement, context or passage moved a question", "1afa02df -i runs/first", "ID"},
      {"policy", reading + "model check_prompts batch_tokens batch_samples max_new_tokens format scoring templates "
       "graph statements tolerance shard grounding band_edges results apply", policy_command,
       "Fit a rule for when to add evidence or to retrieve, or apply one", "-i runs/first -o policy"},
      {"export", reading, export_command, "Keep a run's ids and scores, without its texts",
       "-i runs/first -o scores.jsonl.gz"},
      {"merge", reporting + "always working output questions", merge_command,
       "Join the files or the run folders of all the shards", "-i part-0.jsonl part-1.jsonl -o whole.jsonl"},
      {"prompts", chained, print_prompts, "Print the prompts and tokens of a run",
       "--config experiment.yaml --limit 1"},
      {"index", "always working output encoding graph", index_command,
       "Compile a graph, into the cache and to -o", "--graph graph.tsv -o graph.index"},
      {"cache", "always upkeep", cache_command, "Show the cache's sizes; or prune, merge or copy it",
       "--prune-older-than 90"},
      {"doctor", "always working study model check_prompts batch_tokens format scoring templates",
       doctor_command, "Show the devices and libraries, and check a model", "--model google/flan-t5-large"},
      {"schema", "", schema_command,
       "Print the JSON Schema of a config or a record, or every setting in Markdown",
       "config > config.schema.json", "config|record|settings"},
      {"completion", "", completion_command, "Print a shell's completion script",
       "bash > ~/.local/share/bash-completion/completions/kgprobe", "bash|zsh"}});
  return in_groups(std::move(commands));
}
// clang-format on

}  // namespace

std::span<const Command> command_table() {
  static const std::vector<Command> kCommands = list_commands();
  return kCommands;
}

const Command& command_named(std::string_view name) {
  return *std::ranges::find(command_table(), name, &Command::name);
}

}  // namespace kgprobe
