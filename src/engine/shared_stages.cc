#include "dataset/spool.h"
#include "engine/chain.h"
#include "engine/inputs.h"
#include "knowledge/ground.h"
#include "knowledge/swap.h"

namespace kgprobe {
namespace {

constexpr const char* kVaryStage = "vary";

bool plants_answers(const Settings& settings) {
  const ConditionList& asked = settings.conditions;
  return (settings.layout.keeps_passages ? asked.on_passages() : asked).plants_answers();
}

// Wrong answers come from all the questions, so that a shard gets the same as a whole run.
RecordStream start_swap(RecordStream records, const Run& run) {
  const Settings& settings = run.settings();
  RecordStream all;
  if (std::ranges::any_of(question_files(settings), [](const RecordFile& file) {
        return file.path == "-" || std::filesystem::is_other(file.path);
      })) {
    const Spool piped(std::move(records), std::filesystem::temp_directory_path());
    all = piped.read();
    records = piped.read();
  } else {
    all = read_questions(settings);
  }
  auto swap = [pool = std::make_shared<AnswerPool>(*all), graph = run.graph(),
               seed = settings.sampling.seed](Record& record) {
    swap_answer(record, *pool, graph, seed);
  };
  // A run's report counts those that are left out.
  if (run.mode() != Run::Mode::kStage)
    return transform_records(std::move(records), std::move(swap));
  return change_records(
      std::move(records), {.name = "swap"}, [swap](Record& record, Shortfalls& shortfalls) {
        swap(record);
        if (const std::string reason = record.get(kSwapping).left_out; !reason.empty())
          shortfalls.push_back("not swapped, as " + reason);
      });
}

}  // namespace

Requirement graph_requirement() {
  return {"a `graph`", [](const Settings& settings) { return !settings.graph.empty(); }};
}

Requirement variants_requirement() {
  return {"`rotations` or `wordings`",
          [](const Settings& settings) { return settings.variants.has_variants(); }};
}

std::vector<Stage> after_shared_stages(std::vector<Stage> own) {
  own.insert(own.begin(),
             {{.name = kVaryStage,
               .help = "Add variants with rotated choices or other wordings",
               .example = "-i questions.jsonl --rotations 2 -o varied.jsonl",
               .uses = "variants",
               .phase = Stage::Phase::kQuestions,
               .needs = variants_requirement(),
               .start = [](RecordStream records, const Run&) { return records; }},
              {.name = "ground",
               .help = "Find the graph's concepts in each question",
               .example = "-i questions.jsonl --graph graph.tsv -o grounded.jsonl",
               .uses = "graph grounding",
               .phase = Stage::Phase::kKnowledge,
               .needs = graph_requirement(),
               .start =
                   [](RecordStream records, const Run& run) {
                     return ground(std::move(records), run.named_graph(), run.settings().grounding);
                   }},
              {.name = "extract-paths",
               .help = "Find the graph's paths to each choice, and word them as statements",
               .example = "-i grounded.jsonl --graph graph.tsv -o paths.jsonl",
               .uses = "graph statements",
               .phase = Stage::Phase::kKnowledge,
               .needs = graph_requirement(),
               .start =
                   [](RecordStream records, const Run& run) {
                     const StatementStyle style(run.settings().style);
                     return extract_paths(std::move(records), run.named_graph(), style,
                                          run.settings().sampling);
                   }},
              {.name = "swap",
               .help = "Plant a wrong answer in a copy of the passages",
               .example = "-i retrieved.jsonl -o swapped.jsonl",
               .uses = "graph",
               .phase = Stage::Phase::kKnowledge,
               .needs = {"`conditions` with swapped or echo", plants_answers},
               .start = start_swap,
               .keeps_passages = true}});
  return own;
}

// Variants are numbered before a shard is taken, so `vary` does its work here.
RecordStream open_input(const Stage& first, const Settings& settings) {
  return first.name == kVaryStage ? open_variants(settings) : open_questions(settings);
}

}  // namespace kgprobe
