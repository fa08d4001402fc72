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
  /// Takes conditions, bare families, "paper", "controls", "joined", "swapped" and "rag". Throws
  /// InputError for any other name.
  explicit ConditionList(const std::vector<std::string>& names);
  /// For open questions: the group "rag" in place of the default, or else this list's conditions on
  /// passages.
  ConditionList on_passages() const;

  /// Gives each framed condition its plain one. A framing that none has applies to all that are
  /// neither noisy nor controls. Throws InputError for a framing that is not among these.
  void apply(const Framings& framings);

  /// In order. Ranks beyond the last choice are left out.
  std::vector<Condition> for_question(std::size_t choice_count,
                                      const std::vector<std::string>& retrievers) const;

  bool has_retrieval() const;
  /// Whether any needs a counter answer.
  bool plants_answers() const;
  /// One that is not on passages, if there is any.
  std::optional<Condition> one_for_choices() const;
  /// The most passages that any takes.
  std::size_t depth() const;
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
  bool swaps_ = false;
};

}  // namespace kgprobe
