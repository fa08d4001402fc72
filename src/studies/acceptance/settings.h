#pragma once

#include "engine/setting_table.h"
#include "studies/acceptance/report/results.h"

namespace kgprobe {

struct AcceptanceSettings {
  Reanalysis reanalysis;
  bool skip_pathless = true;

  BandEdges band_edges() const { return reanalysis.band_edges.value_or(BandEdges()); }
};

std::vector<Setting> acceptance_settings(Settings& settings);
ResultOptions result_options(const Settings& settings);

}  // namespace kgprobe
