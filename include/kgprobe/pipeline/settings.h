#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kgprobe/acceptance/condition_list.h"
#include "kgprobe/acceptance/evidence.h"
#include "kgprobe/acceptance/ground.h"
#include "kgprobe/acceptance/prompter.h"
#include "kgprobe/acceptance/stratify.h"
#include "kgprobe/acceptance/vary.h"
#include "kgprobe/graph/import.h"
#include "kgprobe/report/report.h"

namespace kgprobe {

/// A config file and the flags, parsed and checked. docs/config.md describes each setting.
struct Settings {
  std::vector<std::string> questions;  ///< Paths, or names of data to download.
  std::string dataset;
  std::optional<std::size_t> limit;
  std::string output;
  VaryOptions variants;

  std::string graph;  ///< A path or a name; empty if there is none.
  GraphPreset graph_preset = GraphPreset::kAuto;
  GroundOptions grounding;
  std::string style = "phrases";
  StatementSampling sampling;

  std::vector<ModelSpec> models;
  ModelOptions model;
  PromptOptions prompt;

  ConditionList conditions;
  ReportOptions report;
  std::string policy_file;
  std::vector<std::string> operands;  ///< A command's arguments that are not flags.

  std::string cache_dir;
  bool no_cache = false;
  std::string data_mirror;
  bool dry_run = false;

  BandEdges band_edges() const {
    return report.results.reanalysis.band_edges.value_or(BandEdges());
  }
  /// `cache_dir`, else KGPROBE_CACHE, else the XDG cache. Downloaded data is kept here in any case.
  Path cache_folder() const;
  /// The cache folder, unless `no_cache`.
  std::optional<Path> usable_cache() const;
};

}  // namespace kgprobe
