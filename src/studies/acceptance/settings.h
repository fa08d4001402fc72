#pragma once

#include "engine/setting_table.h"
#include "knowledge/condition_list.h"
#include "studies/acceptance/report/results.h"

namespace kgprobe {

struct AcceptanceSettings {
  ConditionList conditions;
  Reanalysis reanalysis;
  bool skip_pathless = true;
  std::string policy_file;

  BandEdges band_edges() const { return reanalysis.band_edges.value_or(BandEdges()); }
};

std::vector<Setting> acceptance_settings(Settings& settings);
ResultOptions result_options(const Settings& settings);

}  // namespace kgprobe
