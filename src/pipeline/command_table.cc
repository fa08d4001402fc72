#include "kgprobe/pipeline/command_table.h"

#include <array>

#include "kgprobe/pipeline/commands.h"

namespace kgprobe {
namespace {

// clang-format off
constexpr auto kCommands = std::to_array<Command>({
    {"init", kNoSettings, init_command, "Write starter configs and sample data",
     "my-study", "[FOLDER]"},
    {"run", kRunOnly, run_command, "Run every stage for each model, and report",
     "--config experiment.yaml --limit 10"},

    {"vary", kVaryCommand, vary_command, "Add variants with rotated choices or other wordings",
     "-i questions.jsonl --rotations 2 -o varied.jsonl"},
    {"ground", kGroundCommand, ground_command, "Find the graph's concepts in each question",
     "-i questions.jsonl --graph graph.tsv -o grounded.jsonl"},
    {"extract-paths", kExtractPathsCommand, extract_paths_command, "Turn paths into statements",
     "-i grounded.jsonl --graph graph.tsv -o paths.jsonl"},
    {"score", kScoreCommand, score_command, "Score the choices without knowledge",
     "-i paths.jsonl --model google/flan-t5-small -o scored.jsonl"},
    {"stratify", kStratifyCommand, stratify_command, "Sort questions into confidence bands",
     "-i scored.jsonl -o banded.jsonl"},
    {"intervene", kInterveneCommand, intervene_command, "Score the choices with each statement",
     "-i banded.jsonl --model google/flan-t5-small --graph graph.tsv -o results.jsonl"},

    {"paraphrase", kParaphraseCommand, paraphrase_command, "KScope: reword each question",
     "-i contexts.jsonl --writer google/flan-t5-small --paraphrases 3 -o reworded.jsonl"},
    {"distract", kDistractCommand, distract_command, "KScope: give open questions wrong choices",
     "-i reworded.jsonl --writer google/flan-t5-small -o choices.jsonl"},
    {"augment", kAugmentCommand, augment_command, "KScope: add rewrites of a context",
     "-i choices.jsonl --augmentations credibility -o augmented.jsonl"},
    {"sample", kSampleCommand, sample_command, "KScope: draw responses, without and with context",
     "-i augmented.jsonl --model google/flan-t5-small --answer-style short -o sampled.jsonl"},
    {"status", kStatusCommand, status_command, "KScope: test what the responses show",
     "-i sampled.jsonl --rule released -o statuses.jsonl"},
    {"features", kFeaturesCommand, features_command, "KScope: measure each context",
     "-i statuses.jsonl --model google/flan-t5-small -o features.jsonl"},

    {"report", kReportCommand, report_command, "Make the tables, figures and page from a run",
     "-i runs/first -o report"},
    {"compare", kCompareCommand, compare_command,
     "Give paired differences between runs A and B, or with -i between two of its models",
     "runs/first runs/second", "A B"},
    {"explain", kExplainCommand, explain_command, "Show how each statement moved a question",
     "1afa02df -i runs/first", "ID"},
    {"policy", kPolicyCommand, policy_command, "Fit a rule for when to add evidence, or apply one",
     "-i runs/first -o policy"},
    {"export", kExportCommand, export_command, "Keep a run's ids and scores, without its texts",
     "-i runs/first -o scores.jsonl.gz"},
    {"merge", kMergeCommand, merge_command, "Join the files or the run folders of all the shards",
     "-i part-0.jsonl part-1.jsonl -o whole.jsonl"},

    {"prompts", kPromptsCommand, prompts_command, "Print the prompts and tokens of a run",
     "--config experiment.yaml --limit 1"},
    {"index", kIndexCommand, index_command, "Compile a graph, into the cache and to -o",
     "--graph graph.tsv -o graph.index"},
    {"cache", kCacheCommand, cache_command, "Show the cache's sizes; or prune, merge or copy it",
     "--prune-older-than 90"},
    {"doctor", kDoctorCommand, doctor_command, "Show the devices and libraries, and check a model",
     "--model google/flan-t5-large"},
    {"schema", kNoSettings, schema_command,
     "Print the JSON Schema of a config or a record, or every setting in Markdown",
     "config > config.schema.json", "config|record|settings"},
    {"completion", kNoSettings, completion_command, "Print a shell's completion script",
     "bash > ~/.local/share/bash-completion/completions/kgprobe", "bash|zsh"},
});
// clang-format on

}  // namespace

bool Command::takes(const Setting& setting) const {
  if (bit == kNoSettings) return false;
  if (bit == kRunOnly)
    return setting.commands != kPolicyCommand && setting.commands != kCacheCommand;
  return (setting.commands & bit) != 0;
}

std::span<const Command> command_table() { return kCommands; }

}  // namespace kgprobe
