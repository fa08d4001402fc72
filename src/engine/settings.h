#pragma once

#include <any>
#include <map>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include "analysis/gate.h"
#include "analysis/measure_choice.h"
#include "dataset/shards.h"
#include "dataset/trec_runs.h"
#include "graph/import.h"
#include "knowledge/condition_list.h"
#include "knowledge/evidence.h"
#include "knowledge/ground.h"
#include "prompt/prompt_options.h"
#include "prompt/vary.h"

namespace kgprobe {

struct ReportOptions {
  bool partial = false;  ///< Accepts an incomplete set of records, and says so in each output.
  std::uint64_t resamples = 1000;
  std::optional<std::string> against{};  ///< "published" adds the paper's figures.
  std::string note{};                    ///< The user's own words, for the top of the report.
  std::uint64_t explorer_limit = 2000;   ///< Each unit's questions in the page's explorer.
  std::vector<Gate> gates{};
  std::vector<MeasureChoice> measures{};  ///< For the overview; by default each study's own.
  std::uint64_t digits = 1;
  bool full = false;  ///< Prints the tables, and not only one screen.
  std::map<std::string, std::string> display_names{};
  /// Those, and the labels of what other settings name.
  Labels labels{};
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
class Settings {
 public:
  std::vector<std::string> studies = {"acceptance"};
  bool is_study_given = false;
  std::vector<std::string> questions;        ///< Paths, or names of data to download.
  std::vector<std::string> question_labels;  ///< One for each of those, which may be empty.
  RowLayout layout;
  std::vector<std::string> labels;  ///< A file of keys for each file of questions.
  TrecFiles trec;
  std::shared_ptr<TrecRuns> trec_runs;  ///< Made from those; null if they name none.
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
  ConditionList conditions;
  Framings framings;

  std::vector<ModelSpec> models;
  std::vector<std::string> model_labels;  ///< One for each of those, which may be empty.
  ModelOptions model;
  PromptOptions prompt;
  std::optional<std::size_t> max_new_tokens;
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

  /// A study's own settings, by their type.
  template <typename Own>
  Own& of() {
    return std::any_cast<Own&>(own_.try_emplace(typeid(Own), Own()).first->second);
  }
  template <typename Own>
  const Own& of() const {
    static const Own kDefaults;
    const auto found = own_.find(typeid(Own));
    return found == own_.end() ? kDefaults : std::any_cast<const Own&>(found->second);
  }

  /// Passes on the settings that several parts use. Call it once they are all given.
  void share_with_readers();
  /// `cache_dir`, else KGPROBE_CACHE, else the XDG cache. Downloaded data is kept here in any case.
  Path cache_folder() const;
  /// The cache folder, unless `no_cache`.
  std::optional<Path> usable_cache() const;

 private:
  std::map<std::type_index, std::any> own_;
};

}  // namespace kgprobe
