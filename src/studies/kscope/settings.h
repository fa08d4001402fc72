#pragma once

#include "engine/setting_table.h"
#include "studies/kscope/augment.h"
#include "studies/kscope/sample.h"

namespace kgprobe {

/// Which regressions count: those that beat guessing by a test, or the paper's, which need only
/// beat the majority class.
enum class KeepModels { kSignificant, kPaper };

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
  KeepModels keep_models = KeepModels::kSignificant;
};

std::vector<Setting> kscope_settings(Settings& settings);
bool generates_responses(const Settings& settings);
Requirement features_requirement();

}  // namespace kgprobe
