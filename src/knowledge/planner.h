#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/log.h"
#include "knowledge/condition_list.h"
#include "knowledge/evidence.h"
#include "knowledge/passages.h"

namespace kgprobe {

class QuestionMaterial;

struct PlannedStatement {
  Statement statement;
  std::optional<std::size_t> target;  ///< The choice that it is for, if any.
  std::string_view kind;              ///< "evidence", "noise", "mention" and so on.
};

struct PlannedCondition {
  Condition condition;
  std::optional<std::size_t> target{};
  /// Indices into the plan's, which may repeat: its own, then the noise. With a tolerance, each of
  /// the two is in a random order. A joined condition has one at most.
  std::vector<std::size_t> statements{};
  std::size_t evidence_count = 0;  ///< How many are its own.
  std::size_t total = 0;           ///< Counting those that sampling left out.
  bool ignores_tolerance = false;
  std::size_t missing_noise = 0;  ///< How far the record's own `noise` falls short.
  std::size_t unmatched = 0;      ///< Real statements for which a control has none.
  std::string unbuilt{};          ///< Why it has no statements, if it should have some.
  std::size_t parts = 0;          ///< The statements in a joined prompt.
  std::size_t parts_total = 0;    ///< Counting those beyond the model's window.
  // Whether its prompt has a gold passage, and one that states a counter answer.
  bool holds_gold = false;
  bool holds_counter = false;
};

/// What is put to one question. Each statement is listed once.
struct InterventionPlan {
  std::vector<PlannedStatement> statements;
  std::vector<PlannedCondition> conditions;
};

/// The choices from the base's best down, as `stratify` wrote them.
std::vector<std::size_t> read_ranking(const Record& record);

/// Decides which statements each condition holds. It needs no scores but the base's.
class Planner {
 public:
  /// The graph gives the noise and some controls. It may be null, and otherwise must outlive the
  /// planner.
  Planner(ConditionList conditions, StatementSampling sampling, const Graph* graph,
          StatementStyle style, Framings framings = {});

  /// From now on, those questions get no conditions.
  void skip_if(std::function<bool(const Record&)> is_skipped) {
    is_skipped_ = std::move(is_skipped);
  }
  /// Every prompt holds the question's context. A scored record shows that by itself.
  void note_context_in_template() { shows_context_ = true; }

  /// `ranking` lists the choices from the base's best down. Threads may call this at once if each
  /// holds its warnings; see HeldWarnings.
  InterventionPlan plan(const Record& record, std::span<const std::size_t> ranking,
                        const FitsWindow& fits);

  const StatementSampling& sampling() const { return sampling_; }
  /// The settings that shape the record's plan.
  Json describe(const Record& record) const;

 private:
  std::vector<Condition> feasible_conditions(const Record& record, std::size_t choice_count);
  void drop_without_noise(const Record& record, std::vector<Condition>& conditions);
  std::vector<Statement> draw_noise(const QuestionMaterial& material, std::size_t count);

  ConditionList conditions_;
  StatementSampling sampling_;
  const Graph* graph_;
  StatementStyle style_;
  std::optional<NoiseWalker> walker_;
  Framings framings_;
  std::function<bool(const Record&)> is_skipped_;
  bool shows_context_ = false;
  Notices notices_;
};

}  // namespace kgprobe
