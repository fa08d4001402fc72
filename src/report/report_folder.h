#pragma once

#include <string>

#include "plot/figure.h"
#include "report/page.h"

namespace kgprobe {

/// Writes a report's tables and figures. Those with nothing to show are left out.
class ReportFolder {
 public:
  /// The outputs must outlive it.
  ReportFolder(Path folder, OutputSet& outputs);

  void add_tables(std::span<const Table> tables);
  void add_figures(const std::vector<plot::Figure>& figures, std::vector<DrawnFigure>& drawn);
  OutputFile& add_file(const std::string& name);

 private:
  Path folder_;
  OutputSet* outputs_;
};

}  // namespace kgprobe
