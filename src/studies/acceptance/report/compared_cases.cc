#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/strings.h"
#include "report/findings.h"
#include "studies/acceptance/report/cases.h"
#include "studies/acceptance/report/sections.h"

namespace kgprobe {

Cases questions_with(const Unit& unit, const Conditions& conditions) {
  return Cases(unit).where([&](const Case& base) {
    return !conditions.empty() && std::ranges::all_of(conditions, [&](const Condition& one) {
      return base.under(one).has_value();
    });
  });
}

Cases with_statements(const Cases& questions, const Conditions& conditions) {
  return questions.where([&](const Case& base) {
    return !conditions.empty() && std::ranges::all_of(conditions, [&](const Condition& condition) {
      const auto found = base.under(condition);
      return found && found->has_path();
    });
  });
}

Cases paired_questions(const Unit& unit, const Condition& first, const Condition& second) {
  const bool needs_paths = unit.skips_pathless && !(first.is_retrieval() && second.is_retrieval());
  return needs_paths ? with_statements(Cases(unit), {first, second})
                     : questions_with(unit, {first, second});
}

Cases noise_questions(const Unit& unit) {
  return with_statements(Cases(unit), unit.family("noise"));
}

Cases gold_questions(const Unit& unit) {
  return with_statements(Cases(unit), unit.conditions_where(is_gold_evidence));
}

std::optional<Cases> retrieval_questions(const Unit& unit) {
  const Conditions own = unit.conditions_where(&Condition::is_retrieval);
  Cases common = questions_with(unit, own).where(&Case::has_key);
  for (const Condition& condition : own) {
    if (2 * common.size() < Cases(unit, condition).count(&Case::has_key)) return std::nullopt;
  }
  return common;
}

Cases retrieval_cases(const Unit& unit, const std::optional<Cases>& common,
                      const Condition& condition) {
  return common ? common->under(condition) : Cases(unit, condition).where(&Case::has_key);
}

Cases tabled_cases(const Unit& unit, const Condition& condition) {
  if (condition.is("noise")) return noise_questions(unit).under(condition);
  if (is_gold_evidence(condition)) return gold_questions(unit).under(condition);
  if (condition.is_retrieval()) return retrieval_cases(unit, retrieval_questions(unit), condition);
  return Cases(unit, condition).counted();
}

void note_incomplete(TableSection& section, const Unit& unit, const Conditions& conditions) {
  const std::size_t with_any = Cases(unit).count([&](const Case& base) {
    return std::ranges::any_of(conditions, [&](const Condition& condition) {
      return base.question->find(condition) != nullptr;
    });
  });
  const std::size_t with_all = questions_with(unit, conditions).size();
  if (with_any == with_all) return;
  section.notes.push_back(fmt::format("Left out for lacking one of these conditions: {}.",
                                      counted(with_any - with_all, "question")));
}

std::string damage_to(const Unit& unit, const Conditions& conditions) {
  constexpr float kLooseBound = 0.1;
  std::size_t lost = 0;
  for (const auto& entry : unit.unmeasured) lost += entry.second;
  const std::size_t all = lost + unit.questions.size();
  lost += Cases(unit).count([&](auto& base) { return base.outcome->unlisted_bound > kLooseBound; });
  if (is_too_damaged(lost, all)) {
    return fmt::format("{} of {} were left out, or have letters that the server did not list", lost,
                       counted(all, "question"));
  }
  for (const Condition& condition : conditions) {
    std::size_t asked = 0;
    std::size_t damaged = 0;
    std::map<std::string, std::size_t> by_cause;
    for (const QuestionResult& question : unit.questions) {
      const Outcome* outcome = question.find(condition);
      if (outcome == nullptr || outcome->has_no_path()) continue;
      ++asked;
      if (outcome->unbuilt != nullptr) {
        ++by_cause["were skipped (" + *outcome->unbuilt + ')'];
      } else if (outcome->is_cut) {
        ++by_cause["were cut to fit the model's window"];
      } else if (outcome->unlisted_bound > kLooseBound) {
        ++by_cause["have letters that the server did not list"];
      } else if (outcome->lacks_noise) {
        ++by_cause["have less noise than its name says"];
      } else {
        continue;
      }
      ++damaged;
    }
    if (!is_too_damaged(damaged, asked)) continue;
    const auto clauses =
        mapped(by_cause, [](auto& one) { return fmt::format("{} {}", one.second, one.first); });
    return fmt::format("of {}'s {}, {}", condition.name(), counted(asked, "case"),
                       join(clauses, " and "));
  }
  return "";
}

}  // namespace kgprobe
