#pragma once

#include <string>
#include <vector>

#include "knowledge/condition.h"

namespace kgprobe {

/// The conditions that a user asked for.
class ConditionList {
 public:
  /// The paper's, and the usual depths of every retriever.
  ConditionList();
  /// Takes conditions, bare families, "paper", "controls" and "joined". Throws InputError for any
  /// other name.
  explicit ConditionList(const std::vector<std::string>& names);

  /// Gives each framed condition its plain one. A framing that none has applies to all that are
  /// neither noisy nor controls. Throws InputError for a framing that is not among these.
  void apply(const Framings& framings);

  /// In order. Ranks beyond the last choice are left out.
  std::vector<Condition> for_question(std::size_t choice_count,
                                      const std::vector<std::string>& retrievers) const;

  bool has_retrieval() const;
  /// Whether any is built from a choice's evidence.
  bool has_target() const;
  /// Whether a tolerance could shorten any.
  bool takes_tolerance() const;
  /// The lowest rank that is named; 0 if none is.
  std::size_t last_rank() const;
  bool is_default() const { return is_default_; }
  const std::vector<std::string>& names() const { return names_; }

 private:
  void add(std::string_view name);

  std::vector<std::string> names_;
  std::vector<Condition> listed_;
  std::vector<Condition> at_every_rank_;  ///< Each from its own rank down.
  bool is_default_ = false;
};

}  // namespace kgprobe
