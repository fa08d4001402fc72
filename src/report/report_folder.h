#pragma once

#include <set>
#include <string>

#include "kgprobe/plot/figure.h"
#include "report/formats/page.h"

namespace kgprobe {

/// Writes a report's tables and figures. Those with nothing to show are left out, and deleted if an
/// earlier report wrote them. A hidden list tells those from the user's own files of the same name.
class ReportFolder {
 public:
  /// The outputs must outlive it.
  ReportFolder(Path folder, OutputSet& outputs);

  void add_tables(std::span<const Table> tables);
  void add_figures(const std::vector<plot::Figure>& figures, std::vector<DrawnFigure>& drawn);
  OutputFile& add_file(const std::string& name);
  void finish();

 private:
  Path folder_;
  OutputSet* outputs_;
  std::set<std::string> written_;  ///< A table by its stem, and any other file by its name.
};

}  // namespace kgprobe
