#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kgprobe/acceptance/condition.h"
#include "kgprobe/acceptance/evidence.h"
#include "kgprobe/base/log.h"

namespace kgprobe {

struct PlannedStatement {
  Statement statement;
  std::optional<std::size_t> target;  ///< The choice that it is evidence for; nothing for noise.

  std::string_view kind() const { return target ? "evidence" : "noise"; }
};

struct PlannedCondition {
  Condition condition;
  std::optional<std::size_t> target{};
  /// Indices into the plan's: the evidence, then the noise, which may repeat. With a tolerance,
  /// each of the two is in a random order.
  std::vector<std::size_t> statements{};
  std::size_t evidence_count = 0;
  std::size_t total = 0;          ///< Counting the evidence that sampling left out.
  std::size_t missing_noise = 0;  ///< How far the record's own `noise` falls short.
};

/// What is put to one question. Each statement is listed once.
struct InterventionPlan {
  std::vector<PlannedStatement> statements;
  std::vector<PlannedCondition> conditions;
};

/// Decides which statements each condition holds. It needs no model.
class Planner {
 public:
  /// The graph gives the noise. It may be null, and otherwise must outlive the planner.
  Planner(ConditionList conditions, StatementSampling sampling, const Graph* graph,
          StatementStyle style);

  /// `ranking` lists the choices from the base's best down.
  InterventionPlan plan(const Record& record, std::span<const std::size_t> ranking);

  const StatementSampling& sampling() const { return sampling_; }

 private:
  std::vector<Condition> feasible_conditions(const Record& record, std::size_t choice_count);
  std::vector<Statement> draw_noise(const Record& record, std::size_t count) const;

  void order_for_drawing(const Record& record, InterventionPlan& plan) const;

  ConditionList conditions_;
  StatementSampling sampling_;
  const Graph* graph_;
  StatementStyle style_;
  std::optional<NoiseWalker> walker_;
  Notices notices_;
};

}  // namespace kgprobe
