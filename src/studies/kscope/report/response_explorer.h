#pragma once

#include "studies/kscope/report/sampled_unit.h"

namespace kgprobe {

/// Gathers what the page shows of each question's responses; data/page/responses.js reads it.
class ResponseExplorer {
 public:
  /// Keeps each unit's first `limit` questions.
  explicit ResponseExplorer(std::size_t limit) : limit_(limit) {}

  /// SampledResults must have accepted the record.
  void add(std::size_t unit, const Record& record);
  /// Script elements of JSON.
  std::string to_html(SampledUnits units) const;

 private:
  std::size_t limit_;
  std::vector<std::size_t> kept_;  ///< By unit.
  std::size_t omitted_ = 0;
  // The items of JSON arrays.
  std::string questions_;
  std::string details_;
};

}  // namespace kgprobe
