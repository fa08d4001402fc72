#pragma once

#include <map>
#include <string>
#include <string_view>

#include "kgprobe/graph/paths.h"

namespace kgprobe {

/// How a path is put into words. data/styles/ has the three that ship.
class StatementStyle {
 public:
  static bool is_built_in(std::string_view name);

  /// "phrases", "names", "labels", or the path of a YAML file of the same form.
  explicit StatementStyle(const std::string& name_or_file);

  /// "revolving door (is located at) bank"
  std::string verbalise(const Graph& graph, const GraphPath& path) const;

 private:
  struct Wording {
    std::string forward;
    std::string inverse;
  };

  std::string wording(std::string_view relation, bool is_inverse) const;

  bool spaces_in_concepts_ = true;
  std::string other_inverse_ = "inverse of {relation}";
  std::map<std::string, Wording> relations_;
};

}  // namespace kgprobe
