#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kgprobe/acceptance/condition_list.h"
#include "kgprobe/acceptance/evidence.h"
#include "kgprobe/acceptance/ground.h"
#include "kgprobe/acceptance/prompter.h"
#include "kgprobe/acceptance/stratify.h"
#include "kgprobe/acceptance/vary.h"
#include "kgprobe/dataset/reader.h"
#include "kgprobe/dataset/shards.h"
#include "kgprobe/graph/import.h"
#include "kgprobe/kscope/augment.h"
#include "kgprobe/kscope/sample.h"
#include "kgprobe/report/report.h"

namespace kgprobe {

enum class Study { kAcceptance, kKscope };

struct KscopeSettings {
  std::map<std::string, std::string> context_files;  ///< By the context that each lends.
  SampleOptions sampling;
  std::optional<ModelSpec> writer;  ///< By default, the first of the models.
  double writer_temperature = 1;
  std::uint64_t distractors = 2;
  AugmentOptions augmenting;
  std::optional<ModelSpec> judge;
  bool measures_features = true;
  std::optional<ModelSpec> embedder = ModelSpec{"sentence-transformers/all-MiniLM-L6-v2"};
};

struct ClusterSettings {
  std::optional<Shard> shard;
  std::optional<std::size_t> slurm_jobs;
  std::vector<std::string> sbatch_options;
};

/// What `kgprobe cache` does besides showing sizes.
struct CacheUpkeep {
  std::string pruned_model;
  std::optional<std::size_t> pruned_days;
  std::vector<std::string> merged;
  std::string copy_folder;
};

/// A config file and the flags, parsed and checked. docs/settings.md describes each setting.
struct Settings {
  Study study = Study::kAcceptance;
  std::vector<std::string> questions;  ///< Paths, or names of data to download.
  RowLayout layout;
  std::vector<std::string> labels;  ///< A file of keys for each file of questions.
  std::string dataset;
  std::optional<std::size_t> limit;
  std::string output;
  VaryOptions variants;

  std::string graph;  ///< A path or a name; empty if there is none.
  GraphPreset graph_preset = GraphPreset::kAuto;
  GraphLayout graph_layout{.encoding = ""};  ///< With an empty encoding, the questions' applies.
  GroundOptions grounding;
  std::string style = "phrases";
  StatementSampling sampling;

  std::vector<ModelSpec> models;
  ModelOptions model;
  PromptOptions prompt;

  ConditionList conditions;
  KscopeSettings kscope;
  ReportOptions report;
  std::string policy_file;
  std::vector<std::string> operands;  ///< A command's arguments that are not flags.

  std::string cache_dir;
  bool no_cache = false;
  std::string data_mirror;
  CacheUpkeep upkeep;
  ClusterSettings cluster;
  bool dry_run = false;
  bool quiet = false;
  std::vector<std::string> command_line;  ///< Without the program's name.

  BandEdges band_edges() const {
    return report.results.reanalysis.band_edges.value_or(BandEdges());
  }
  /// Passes on the settings that several parts use. Call it once they are all given.
  void share_with_readers();
  /// `cache_dir`, else KGPROBE_CACHE, else the XDG cache. Downloaded data is kept here in any case.
  Path cache_folder() const;
  /// The cache folder, unless `no_cache`.
  std::optional<Path> usable_cache() const;
};

}  // namespace kgprobe
