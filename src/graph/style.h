#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "graph/paths.h"

namespace kgprobe {

/// In a record, it starts the relation of an edge that was walked backwards.
constexpr std::string_view kInverseMark = "inverse of ";
constexpr std::string_view without_direction(std::string_view relation) {
  return relation.substr(relation.starts_with(kInverseMark) ? kInverseMark.size() : 0);
}

/// An edge, walked to the concept `term`.
struct NamedStep {
  std::string_view relation;
  bool is_inverse = false;
  std::string_view term;
};

/// How a path is put into words. data/styles/ has the three that ship.
class StatementStyle {
 public:
  static bool is_built_in(std::string_view name);

  /// "phrases", "names", "labels", or the path of a YAML file of the same form.
  explicit StatementStyle(const std::string& name_or_file);

  /// "revolving door (is located at) bank"
  std::string verbalise(const Graph& graph, const GraphPath& path) const;

  std::string concept_text(std::string_view term) const;
  /// " (is located at) bank"
  std::string step_text(const NamedStep& step) const;
  /// " (is not located at) bank"
  std::string negated_step_text(const NamedStep& step) const;

  /// A built-in style's name, or a hash of the file's text.
  const std::string& name() const { return name_; }

  /// Forward and inverse, by relation in lower case.
  using Wordings = std::map<std::string, std::array<std::string, 2>>;

 private:
  std::string wording(const NamedStep& step) const;

  std::string name_;
  bool spaces_in_concepts_ = true;
  std::string other_inverse_ = "inverse of {relation}";
  std::string other_negation_ = "not {wording}";
  Wordings relations_;
  Wordings negations_;
};

}  // namespace kgprobe
