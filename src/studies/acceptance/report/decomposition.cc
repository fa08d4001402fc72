#include <algorithm>
#include <utility>

#include "base/lists.h"
#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

const Condition& empty_prompt() {
  static const Condition kEmpty = make_condition("empty");
  return kEmpty;
}

Condition mention_of(const Condition& real) {
  static const Condition kMention = make_condition("mention");
  Condition mention = kMention;
  mention.amount = real.amount;
  return mention;
}

// NaN if the question lacks that condition.
double probability_under(const Case& one, const Condition& condition, std::size_t choice) {
  const auto found = one.under(condition);
  return found ? found->outcome->probs[choice] : NAN;
}

double with_instruction(const Case& real) {
  return probability_under(real, empty_prompt(), real.outcome->target.value_or(0));
}

double with_name(const Case& real) {
  return probability_under(real, mention_of(*real.outcome->condition),
                           real.outcome->target.value_or(0));
}

double real_acceptance(const Case& control) {
  const auto rank = static_cast<std::size_t>(control.outcome->condition->amount);
  return probability_under(control, evidence_for_rank(rank), control.outcome->target.value_or(0));
}

Row control_row(const Unit& unit, std::string_view family, const RankGroup& group) {
  const Cases built(unit, group.conditions);
  const Cases paired =
      built.with_path().where([](auto& one) { return !std::isnan(real_acceptance(one)); });
  std::size_t asked = 0;
  for (const Condition& condition : group.conditions) asked += unit.count_with(condition);
  const auto lead = [](const Case& one) { return real_acceptance(one) - one.acceptance(); };
  return {label(family),
          label(group.name),
          count(paired.size()),
          count(built.pathless()),
          count(asked - built.size()),
          cell(paired.mean(real_acceptance, kProbability)),
          cell(paired.mean(&Case::acceptance, kProbability)),
          cell(paired.mean(lead, kProbabilityChange))};
}

}  // namespace

Conditions decomposable_conditions(const Unit& unit) {
  return unit.conditions_where([&](const Condition& real) {
    return is_rank_evidence(real) && unit.conditions.contains(empty_prompt()) &&
           unit.conditions.contains(mention_of(real));
  });
}

Cases decomposable_cases(const Unit& unit, const Conditions& conditions) {
  return Cases(unit, conditions).with_path().where([](const Case& real) {
    return !std::isnan(with_instruction(real) + with_name(real));
  });
}

LiftParts split_lift(const Cases& decomposable) {
  const auto mean = [&](const Measure& part) {
    return decomposable.mean(part, kProbabilityChange);
  };
  return {.lift = mean(&Case::lift),
          .instruction = mean([](const Case& real) {
            return with_instruction(real) - (real.acceptance() - real.lift());
          }),
          .naming = mean([](const Case& real) { return with_name(real) - with_instruction(real); }),
          .knowledge = mean([](const Case& real) { return real.acceptance() - with_name(real); })};
}

double largest_part(const Case& real) {
  const double base = real.acceptance() - real.lift();
  return std::max({std::abs(with_instruction(real) - base),
                   std::abs(with_name(real) - with_instruction(real)),
                   std::abs(real.acceptance() - with_name(real))});
}

Conditions decomposable_noise(const Unit& unit) {
  return unit.conditions_where([&](const Condition& condition) {
    return (condition.is("noise") || condition.is("near-miss")) &&
           unit.conditions.contains(empty_prompt());
  });
}

NoiseParts split_noise(const Cases& cases) {
  const auto emptied = [](const Case& one) {
    return probability_under(one, empty_prompt(), one.question->base.top);
  };
  const Cases paired =
      cases.with_path().where([&](auto& one) { return !std::isnan(emptied(one)); });
  const auto mean = [&](const Measure& part) { return paired.mean(part, kProbabilityChange); };
  return {.cases = paired.size(),
          .change = mean([](const Case& one) { return one.robustness() - one.confidence(); }),
          .instruction = mean([&](const Case& one) { return emptied(one) - one.confidence(); }),
          .content = mean([&](const Case& one) { return one.robustness() - emptied(one); })};
}

Table decomposition_table(const Unit& unit) {
  Table table{.name = "decomposition",
              .title =
                  "The lift, split into the instruction, naming the answer, and the knowledge "
                  "(mean points)",
              .columns = {{"band", "Band"},
                          {"rank", "Rank"},
                          {"n", "N", Kind::kCount},
                          {"lift", "Lift", Kind::kPercent},
                          {"instruction", "Instruction", Kind::kPercent},
                          {"naming", "Naming", Kind::kPercent},
                          {"knowledge", "Knowledge", Kind::kPercent}}};
  const Conditions own = decomposable_conditions(unit);
  if (own.empty()) return table;
  TableSection& section = add_section(table, unit, own);
  const auto groups = mapped(rank_groups(own), [&](const RankGroup& group) {
    return std::pair(group.name, decomposable_cases(unit, group.conditions));
  });
  for (std::size_t band = 0; band <= kAllBands; ++band) {
    for (const auto& [name, all] : groups) {
      const Cases cases = all.in_band(band);
      const LiftParts parts = split_lift(cases);
      section.rows.push_back({label(band_name(band)), label(name), count(cases.size()),
                              cell(parts.lift), cell(parts.instruction), cell(parts.naming),
                              cell(parts.knowledge)});
    }
  }
  section.notes.emplace_back(
      "N is the cases with a path and both controls. Instruction is empty less the base, naming "
      "is "
      "mention less empty, and knowledge is the real statements less mention.");
  return table;
}

Table noise_decomposition_table(const Unit& unit) {
  Table table{.name = "noise-decomposition",
              .title =
                  "The change in the top choice, split into the instruction and the statements "
                  "(mean points)",
              .columns = {{"band", "Band"},
                          {"condition", "Condition"},
                          {"n", "N", Kind::kCount},
                          {"change", "Change", Kind::kPercent},
                          {"instruction", "Instruction", Kind::kPercent},
                          {"content", "Statements", Kind::kPercent}}};
  const Conditions own = decomposable_noise(unit);
  if (own.empty()) return table;
  TableSection& section = add_section(table, unit, own);
  for (std::size_t band = 0; band <= kAllBands; ++band) {
    for (const Condition& condition : own) {
      const NoiseParts parts = split_noise(Cases(unit, condition).in_band(band));
      section.rows.push_back({label(band_name(band)), label(condition.name()), count(parts.cases),
                              cell(parts.change), cell(parts.instruction), cell(parts.content)});
    }
  }
  return table;
}

Table controls_table(const Unit& unit) {
  Table table{.name = "controls",
              .title = "Acceptance of the real statements and of their controls (mean %)",
              .columns = {{"control", "Control"},
                          {"rank", "Rank"},
                          {"n", "N", Kind::kCount},
                          {"no_path", "No path", Kind::kCount},
                          {"unbuilt", "Not built", Kind::kCount},
                          {"real", "Real", Kind::kPercent},
                          {"acceptance", "Control", Kind::kPercent},
                          {"difference", "Real less control", Kind::kPercent}}};
  const Conditions own =
      unit.conditions_where([](auto& one) { return one.is_control() && one.targets_a_rank(); });
  if (own.empty()) return table;
  TableSection& section = add_section(table, unit, own);
  std::string_view family;
  for (const Condition& condition : own) {
    if (std::exchange(family, condition.family()) == condition.family()) continue;
    for (const RankGroup& group : rank_groups(unit.family(family))) {
      section.rows.push_back(control_row(unit, family, group));
    }
  }
  section.notes.emplace_back(
      "N is the cases that have both the control and its support or rival condition.");
  return table;
}

}  // namespace kgprobe
