#include "engine/chain.h"
#include "engine/inputs.h"
#include "knowledge/ground.h"

namespace kgprobe {
namespace {

constexpr const char* kVaryStage = "vary";

}  // namespace

Requirement graph_requirement() {
  return {"a `graph`", [](const Settings& settings) { return !settings.graph.empty(); }};
}

Requirement variants_requirement() {
  return {"`rotations` or `wordings`",
          [](const Settings& settings) { return settings.variants.has_variants(); }};
}

std::vector<Stage> after_shared_stages(std::vector<Stage> own) {
  own.insert(own.begin(), {{.name = kVaryStage,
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
                                  return ground(std::move(records), run.named_graph(),
                                                run.settings().grounding);
                                }},
                           {.name = "extract-paths",
                            .help = "Turn paths into statements",
                            .example = "-i grounded.jsonl --graph graph.tsv -o paths.jsonl",
                            .uses = "graph statements",
                            .phase = Stage::Phase::kKnowledge,
                            .needs = graph_requirement(),
                            .start = [](RecordStream records, const Run& run) {
                              const StatementStyle style(run.settings().style);
                              return extract_paths(std::move(records), run.named_graph(), style,
                                                   run.settings().sampling);
                            }}});
  return own;
}

// Variants are numbered before a shard is taken, so `vary` does its work here.
RecordStream open_input(const Stage& first, const Settings& settings) {
  return first.name == kVaryStage ? open_variants(settings) : open_questions(settings);
}

}  // namespace kgprobe
