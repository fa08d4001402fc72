#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "studies/acceptance/report/unit.h"

namespace kgprobe {

/// Gathers what the page's question explorer shows; data/page/explorer.js reads it.
class Explorer {
 public:
  /// Keeps each unit's first `limit` questions.
  explicit Explorer(std::size_t limit) : limit_(limit) {}

  void add(std::size_t unit, const QuestionDetail& detail);

  /// Script elements of JSON. Only the list of questions is parsed when the page opens.
  std::string to_html(Units units) const;

 private:
  std::size_t text_index(const std::string& text);
  std::size_t condition_index(const Condition& condition);
  std::string describe_detail(const QuestionDetail& detail);

  std::size_t limit_;
  std::vector<std::size_t> kept_;  ///< By unit.
  std::map<Condition, std::size_t> conditions_;
  // Models share their statements, so each text is kept once.
  std::unordered_map<std::string, std::size_t> text_indices_;
  // The items of JSON arrays.
  std::string texts_;
  std::string questions_;
  std::string details_;
};

}  // namespace kgprobe
