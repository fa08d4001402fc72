#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "analysis/explorer.h"
#include "studies/acceptance/report/unit.h"

namespace kgprobe {

/// Gathers what the page's question explorer shows; data/page/explorer.js reads it.
class ScoreExplorer {
 public:
  explicit ScoreExplorer(Explorer& explorer) : explorer_(&explorer) {}

  void add(std::size_t unit, const QuestionDetail& detail);
  std::string to_html(Units units) const;

 private:
  std::size_t text_index(const std::string& text);
  std::size_t condition_index(const Condition& condition);
  std::string describe_detail(const QuestionDetail& detail);

  Explorer* explorer_;
  std::map<Condition, std::size_t> conditions_;
  // Models share their statements, so each text is kept once.
  std::unordered_map<std::string, std::size_t> text_indices_;
};

}  // namespace kgprobe
