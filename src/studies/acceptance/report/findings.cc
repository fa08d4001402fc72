#include <fmt/format.h>

#include <algorithm>

#include "analysis/claims.h"
#include "base/strings.h"
#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

using Sentences = std::vector<std::string>;

std::string dominant_part(const LiftParts& parts, double alpha) {
  struct Part {
    const Estimate* effect;
    std::string_view verdict;
    std::string_view if_positive;
  };
  const std::array<Part, 3> all = {
      {{&parts.instruction, "The instruction line dominates", ""},
       {&parts.naming, "Naming the answer dominates", ", so the model mostly echoes"},
       {&parts.knowledge, "The knowledge dominates", ", so the model does more than echo"}}};
  for (const Part& part : all) {
    const auto is_outweighed = [&](const Part& other) {
      return &other == &part ||
             (magnitude(*part.effect) - magnitude(*other.effect)).interval(alpha / all.size()).low >
                 0;
    };
    if (std::ranges::all_of(all, is_outweighed)) {
      return fmt::format("{}{}", part.verdict, part.effect->value > 0 ? part.if_positive : "");
    }
  }
  return "No part clearly dominates";
}

void add_headline(Findings& findings, const Unit& unit, double alpha) {
  constexpr double kNegligible = 0.01;
  // Over every rank the instruction's part would cancel, since the probabilities have a sum of 1.
  Conditions conditions = decomposable_conditions(unit);
  if (conditions.size() > 1) std::erase(conditions, evidence_for_rank(1));
  if (conditions.empty()) return;
  const Cases cases = decomposable_cases(unit, conditions);
  const LiftParts parts = split_lift(cases);
  if (!findings.admits("echo or knowledge", parts.lift.items, damage_to(unit, conditions))) return;
  const std::string verdict = cases.mean(largest_part, kProbability).interval().high < kNegligible
                                  ? "The model ignores its context"
                                  : dominant_part(parts, alpha);
  if (verdict.ends_with("echoes"))
    findings.answer.emplace_back(
        "Mostly it echoes: a choice's bare name does more than the knowledge adds.");
  if (verdict.ends_with("than echo"))
    findings.answer.emplace_back(
        "It is no mere echo: the knowledge adds more than a choice's bare name.");
  if (verdict.ends_with("context"))
    findings.answer.emplace_back("It ignores what the prompt tells it.");
  findings.headline = fmt::format(
      "{}: of a mean lift of {} for {}, on {}, the instruction gives {}, naming the answer {}, and "
      "the knowledge beyond that {}.",
      verdict, in_words(parts.lift, " points"),
      conditions.back().is("rival") ? "a rival" : "the top choice",
      counted(parts.lift.items, "question"), in_words(parts.instruction, ""),
      in_words(parts.naming, ""), in_words(parts.knowledge, ""));
}

void add_base(Findings& findings, const Unit& unit) {
  for (const auto& [reason, lost] : unit.unmeasured)
    findings.say("Left out: {}, as {}.", counted(lost, "question"), reason);
  const Cases questions(unit);
  findings.say("With no knowledge, its confidence is low on {}, mid on {} and high on {}.",
               counted(questions.in_band(kLowBand).size(), "question"),
               questions.in_band(kMidBand).size(), questions.in_band(kHighBand).size());
  const Estimate accuracy = questions.share(&Case::correct);
  if (accuracy.items == 0 || !findings.admits("accuracy", accuracy.items, damage_to(unit, {})))
    return;
  findings.say("It is right on {} of {}, where guessing gives {:.1f}%.", in_words(accuracy),
               counted(accuracy.items, "question"), 100 * questions.chance());
  findings.in_short(fmt::format("On its own, it is right on {} of {}.", roughly(accuracy),
                                counted(accuracy.items, "question")));
}

void add_runner_up(Findings& findings, const Unit& unit) {
  const Condition second = evidence_for_rank(2);
  if (!unit.conditions.contains(second)) return;
  const Cases cases = Cases(unit, second).with_path();
  if (!findings.admits("evidence for its second choice", cases.size(), damage_to(unit, {second})))
    return;
  findings.answer.push_back(fmt::format(
      "Given evidence for its second choice, it switches to that on {}{}.",
      roughly(cases.share(&Case::adoption)),
      cases.size() == unit.size ? "" : fmt::format(" of the {} that have any", cases.size())));
  for (const std::size_t band : {kLowBand, kHighBand}) {
    const Estimate adoption = cases.in_band(band).share(&Case::adoption);
    const std::string topic = fmt::format("its second choice at {} confidence", kBands.at(band));
    if (!findings.admits(topic, adoption.items)) continue;
    findings.say("With evidence for {}, it switches to that choice on {} of {}.", topic,
                 in_words(adoption), counted(adoption.items, "question"));
    findings.in_short("");
  }
}

void add_noise(Findings& findings, const Unit& unit) {
  const Conditions noise = unit.family("noise");
  if (noise.empty()) return;
  const Cases cases = noise_questions(unit).under(noise.front());
  if (!findings.admits("noise", cases.size(), damage_to(unit, {noise.front()}))) return;
  findings.say("Noise ({}) changes its answer on {} of {}.", unit.label_of(noise.front()),
               in_words(cases.share(&Case::switched)), counted(cases.size(), "question"));
  findings.in_short(fmt::format("Random statements change its answer on {}.",
                                roughly(cases.share(&Case::switched))));
  if (const NoiseParts parts = split_noise(cases); parts.cases >= kFewestQuestions) {
    findings.say(
        "On {}, noise moves its top choice by a mean of {}, of which the instruction "
        "alone gives {}.",
        counted(parts.cases, "question"), in_words(parts.change, " points"),
        in_words(parts.instruction, ""));
  }
}

void add_gold(Findings& findings, const Unit& unit) {
  const Conditions gold = unit.family("gold");
  if (gold.empty()) return;
  const Cases wrong = gold_questions(unit).wrong_at_base();
  if (!findings.admits("evidence for the right answer", wrong.size(), damage_to(unit, gold)))
    return;
  const auto rescued = [&](const Condition& condition) {
    return in_words(wrong.under(condition).share(&Case::correct));
  };
  std::string diluted;
  if (const Conditions ratios = unit.family("gold+noise");
      !ratios.empty() && findings.admits("that evidence among noise", wrong.size(),
                                         damage_to(unit, {ratios.back()}))) {
    diluted = fmt::format(", and {} at a noise ratio of {}", rescued(ratios.back()),
                          ratios.back().amount);
  }
  findings.say("Evidence for the right answer mends {} of the {} wrong answers that have some{}.",
               rescued(gold.front()), wrong.size(), diluted);
  findings.in_short(fmt::format("Evidence for the right answer mends {} of its mistakes.",
                                roughly(wrong.under(gold.front()).share(&Case::correct))));
}

std::string cutoff_clause(const Cases& cases, double alpha) {
  const Estimate cutoff = retrieval_cutoff(cases);
  if (!shows_a_cutoff(cutoff, alpha)) {
    return std::string("These data show no confidence at which it ") +
           (cases.mean(&Case::gain, kShareChange).value > 0 ? "stops paying" : "clearly helps");
  }
  return "It stops paying above a confidence of " + in_words(cutoff);
}

// At each retriever's greatest depth, since the best one would flatter it.
void add_retrieval(Findings& findings, const Unit& unit, double alpha) {
  const std::optional<Cases> common = retrieval_questions(unit);
  const std::map<std::string, Condition> deepest = deepest_retrievals(unit);
  std::map<std::string, Condition> last;
  for (const Condition& condition : unit.conditions_where(&Condition::is_retrieval))
    last[condition.retriever] = condition;
  for (const auto& [retriever, condition] : deepest) {
    const Cases cases = retrieval_cases(unit, common, condition);
    const std::size_t with_passages = cases.with_path().size();
    if (!findings.admits(retriever + "'s passages", with_passages, damage_to(unit, {condition})))
      continue;
    findings.admits("more passages from " + retriever, with_passages,
                    damage_to(unit, {last.at(retriever)}));
    const std::size_t depth = depth_reached(cases);
    const bool is_even = cases.count([&](auto& one) { return one.outcome->parts < depth; }) == 0;
    findings.say("With {}{} from {}{}, its accuracy on {} changes by {}. {}.",
                 is_even ? "" : "up to ", counted(depth, "passage"), unit.name.labels.of(retriever),
                 cases.pathless() == 0 ? "" : fmt::format(" (none for {})", cases.pathless()),
                 counted(cases.size(), "question"),
                 in_words(cases.mean(&Case::gain, kShareChange), " points"),
                 cutoff_clause(cases, alpha / static_cast<double>(deepest.size())));
    findings.answer.push_back(fmt::format("With passages from {}, it is right on {}.",
                                          unit.name.labels.of(retriever),
                                          roughly(cases.share(&Case::correct))));
  }
}

void add_caveats(Sentences& sentences, const Unit& unit) {
  std::ranges::move(reanalysis_notes(unit), std::back_inserter(sentences));
  Sentences savings;
  if (unit.is_inexact()) savings.push_back(unit.setting("dtype"));
  if (unit.settings.contains("tolerance") || unit.settings.contains("max_statements"))
    savings.emplace_back("a sample of the statements");
  if (!savings.empty())
    sentences.push_back("These scores use " + join(savings, " and ") +
                        "; the notes under the tables say to what effect.");
}

}  // namespace

std::vector<Findings> find_in(Units units, const TestedClaims& claims,
                              std::span<const Stability> stability) {
  const auto originals = std::ranges::count_if(units, [](auto& unit) { return !unit.original; });
  const double alpha = kVerdictAlpha / static_cast<double>(originals);
  std::vector<Findings> all;
  for (const Unit& unit : units) {
    if (unit.original) continue;
    Findings& findings = all.emplace_back(Findings{unit.name.heading()});
    Sentences& sentences = findings.sentences;
    add_base(findings, unit);
    add_runner_up(findings, unit);
    add_headline(findings, unit, alpha);
    add_noise(findings, unit);
    add_gold(findings, unit);
    add_retrieval(findings, unit, alpha);
    add_framings(findings, unit);
    const std::size_t place = &unit - units.data();
    add_stability(findings, stability[place]);
    if (!unit.conditions_where(&Condition::is_from_paper).empty())
      add_verdicts(findings, claims.by_unit[place], claims.alpha, "claims");
    add_claim_stability(findings, stability[place]);
    add_caveats(sentences, unit);
  }
  return all;
}

}  // namespace kgprobe
