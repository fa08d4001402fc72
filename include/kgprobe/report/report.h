#pragma once

#include <string>
#include <vector>

#include "kgprobe/base/output_file.h"
#include "kgprobe/report/results.h"
#include "kgprobe/report/table.h"

namespace kgprobe {

struct ReportOptions {
  bool partial = false;        ///< Accepts an incomplete set of records, and says so in each table.
  bool skip_pathless = false;  ///< Leaves out the cases whose target has no path.
};

class Report {
 public:
  /// Throws InputError if the results are incomplete and the options do not allow that.
  Report(const Results& results, const ReportOptions& options);

  std::string terminal_text() const;
  /// Adds each table to `outputs`, as CSV and as Markdown.
  void write(const Path& folder, OutputSet& outputs) const;

 private:
  std::vector<Table> tables_;
};

}  // namespace kgprobe
