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

// clang-format off
std::vector<Command> list_commands() {
  const std::string reading = "always working output questions layout ";
  const std::string reporting = "reanalysis results page require ";
  std::string chained = reading + "study shard ";
  for (const Stage* stage : declared_stages()) chained += stage->uses + ' ';

  std::vector<Command> commands = {
      {"init", "", init_command, "Write starter configs and sample data", "my-study", "[FOLDER]"},
      {"run", chained + reporting + "run", run_command, "Run every stage for each model, and report",
       "--config experiment.yaml --limit 10"}};
  for (const Stage* stage : declared_stages()) {
    commands.push_back({stage->name, reading + "shard " + stage->uses,
                        std::bind_front(run_one_stage, *stage), stage->help, stage->example});
  }
  commands.insert(commands.end(), {
      {"report", reading + reporting, report_command, "Make the tables, figures and page from a run",
       "-i runs/first -o report"},
      {"compare", reading + "reanalysis results require", compare_command,
       "Give paired differences between runs A and B, or with -i between two of its models, variants or conditions",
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
  return commands;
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
