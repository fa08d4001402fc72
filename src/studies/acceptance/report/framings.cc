#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "kgprobe/base/json.h"
#include "studies/acceptance/report/cases.h"
#include "studies/acceptance/report/effects.h"

namespace kgprobe {
namespace {

// The runner-up's evidence shows acceptance best, and the greatest depth stands for a retriever.
bool is_told_in_findings(const FramingEffect& effect, std::span<const FramingEffect> all) {
  const auto is_beside = [&](const FramingEffect& other) {
    return other.framing == effect.framing && other.plain.retriever == effect.plain.retriever;
  };
  const auto is_main = [&](const FramingEffect& one) {
    return is_beside(one) && (one.plain == evidence_for_rank(2) || one.plain.is("gold"));
  };
  if (std::ranges::any_of(all, is_main)) return is_main(effect);
  return std::ranges::none_of(all.subspan(&effect - all.data() + 1), is_beside);
}

}  // namespace

Estimate FramingEffect::mean_change(const Measure& measure, const Scale& scale) const {
  const auto change = [&](const Case& base) {
    const std::optional<Case> before = base.under(plain);
    const std::optional<Case> after = base.under(framed);
    return before && after ? measure(*after) - measure(*before) : NAN;
  };
  return questions.mean(change, scale);
}

std::vector<FramingEffect> framing_effects(const Unit& unit) {
  const Json framings = Json::parse(unit.setting("framings"), nullptr, /*allow_exceptions=*/false);
  std::vector<FramingEffect> effects;
  for (const Condition& framed : unit.conditions) {
    const std::string name = framed.name();
    const std::string framing = name.substr(0, name.find(':'));
    if (framing == name || (framed.framing.empty() && !framings.contains(framing))) continue;
    const auto plain = parse_condition(name.substr(framing.size() + 1));
    if (plain && unit.conditions.contains(*plain))
      effects.push_back({framing, *plain, framed, paired_questions(unit, *plain, framed)});
  }
  return effects;
}

Table framings_table(const Unit& unit) {
  Table table{.name = "framings",
              .title = "Each framing against the plain condition (means in %, changes in points)",
              .columns = {{"framing", "Framing"},
                          {"condition", "Condition"},
                          {"n", "N", Kind::kCount},
                          {"plain_acceptance", "Plain acceptance", Kind::kPercent},
                          {"acceptance_change", "Change", Kind::kPercent},
                          {"plain_accuracy", "Plain accuracy", Kind::kPercent},
                          {"accuracy_change", "Change", Kind::kPercent},
                          {"switch_rate_change", "Change in switching", Kind::kPercent}}};
  const std::vector<FramingEffect> effects = framing_effects(unit);
  if (effects.empty()) return table;
  Conditions shown;
  for (const FramingEffect& effect : effects)
    shown.insert(shown.end(), {effect.plain, effect.framed});
  TableSection& section = add_section(table, unit, shown);
  for (const FramingEffect& effect : effects) {
    const Cases plain = effect.questions.under(effect.plain);
    section.rows.push_back({label(effect.framing), label(effect.plain.name()), count(plain.size()),
                            cell(plain.mean(&Case::acceptance, kProbability)),
                            cell(effect.mean_change(&Case::acceptance, kProbabilityChange)),
                            cell(plain.share(&Case::correct)),
                            cell(effect.mean_change(&Case::correct, kShareChange)),
                            cell(effect.mean_change(&Case::switched, kShareChange))});
  }
  section.notes.emplace_back(
      "Each change is paired: the same questions, with the same statements.");
  note_chance(section, Cases(unit));
  return table;
}

void add_framings(Findings& findings, const Unit& unit) {
  const std::vector<FramingEffect> effects = framing_effects(unit);
  for (const FramingEffect& effect : effects) {
    if (!is_told_in_findings(effect, effects)) continue;
    const bool has_target = effect.plain.has_target();
    const Estimate change = effect.main_change();
    if (!findings.admits(unit.label_of(effect.framed), change.items,
                         damage_to(unit, {effect.plain, effect.framed})))
      continue;
    findings.say("Framed as {}, the {} {} changes by {}, on {}.",
                 unit.name.labels.of(effect.framing),
                 has_target ? "mean acceptance of" : "accuracy with",
                 (effect.plain.is("rival") || effect.plain.is("support") ? "the " : "") +
                     unit.label_of(effect.plain),
                 in_words(change, " points"), counted(change.items, "question"));
    findings.urgent.insert(findings.sentences.back());
  }
}

}  // namespace kgprobe
