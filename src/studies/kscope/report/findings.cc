#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/strings.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

using Sentences = std::vector<std::string>;

void add_statuses(Findings& findings, const SampledUnit& unit) {
  for (const std::string& context : unit.original_contexts()) {
    const Estimate success = unit.share(Status::kConsistentCorrect, context);
    const std::string where =
        context == kNoContext ? "without context" : "with " + unit.name.labels.context(context);
    if (!findings.admits("the statuses " + where, success.items, unit.damage_to({context})))
      continue;
    findings.say(
        "{}, {} of {} are consistent correct; {:.1f}% are absent, and {:.1f}% consistent wrong.",
        capitalise(where), in_words(success), counted(success.items, "question"),
        100 * unit.share(Status::kAbsent, context).value,
        100 * unit.share(Status::kConsistentWrong, context).value);
    if (context == kNoContext || unit.is_main(context)) {
      findings.in_short(
          fmt::format("{}, it is consistently right on {} of {}, and consistently wrong on {}.",
                      capitalise(where), roughly(success), counted(success.items, "question"),
                      roughly(unit.share(Status::kConsistentWrong, context))));
    }
    const Estimate gain = unit.gain(context, kNoContext);
    if (context == kNoContext || gain.items < kFewestQuestions ||
        !unit.damage_to({kNoContext}).empty())
      continue;
    findings.sentences.back() += fmt::format(" That is a change of {}, on the {} that have both.",
                                             in_words(gain, " points"), gain.items);
    if (unit.is_main(context)) findings.in_short("");
  }
}

void add_rewrites(Findings& findings, const SampledUnit& unit) {
  for (const std::string& context : unit.contexts) {
    const std::string original = unit.original_of(context);
    const Estimate gain = unit.gain(context, original);
    if ((!contains(context, "+") && !unit.is_framed(context)) || original.empty() ||
        !findings.admits(unit.name.labels.context(context), gain.items,
                         unit.damage_to({context, original})))
      continue;
    findings.say("Against {}, {} changes success by {}, on {}.", unit.name.labels.context(original),
                 unit.name.labels.context(context), in_words(gain, " points"),
                 counted(gain.items, "question"));
  }
}

// The first is first by selection, so its lead must hold for every feature that might have been.
std::string first_feature(const Regression& one, const Attribution& fit, double alpha) {
  const std::size_t first = std::ranges::find(one.ranks, 1) - one.ranks.begin();
  const std::string_view name = kFeatureNames.at(one.features[first]);
  const auto is_behind = [&](const Estimate& other) {
    return &other == &fit.importances[first] ||
           (fit.importances[first] - other)
                   .interval(alpha / static_cast<double>(one.features.size()))
                   .low > 0;
  };
  if (one.doubles[first].empty() && std::ranges::all_of(fit.importances, is_behind))
    return fmt::format("the feature that best predicts success is {}", name);
  return fmt::format("the features predict success, and {} ranks first but not clearly{}", name,
                     one.doubles[first].empty()
                         ? ""
                         : ": it cannot be told from " + join(one.doubles[first], " or "));
}

void add_features(Findings& findings, const SampledUnit& unit, Regressions regressions) {
  if (std::ranges::count(regressions, &unit, &Regression::unit) == 0 ||
      !findings.admits("the features", unit.questions.size(),
                       unit.damage_to({kNoContext, unit.main_context()})))
    return;
  const auto fitted =
      std::ranges::count_if(regressions, [](auto& one) { return one.fit.has_value(); });
  const double alpha = kVerdictAlpha / static_cast<double>(std::max<std::ptrdiff_t>(fitted, 1));
  const std::size_t before = findings.sentences.size();
  for (const Regression& one : regressions) {
    if (one.unit != &unit || !one.fit || !one.is_kept() || one.fit->p_value >= alpha) continue;
    findings.say("From {}, on {}, {}.", in_words(one.start),
                 counted(one.questions.size(), "question"), first_feature(one, *one.fit, alpha));
  }
  if (findings.sentences.size() == before)
    findings.sentences.emplace_back(
        "No regression on the features clearly beats guessing; their table has each.");
}

}  // namespace

std::vector<Findings> find_in(SampledUnits units, Regressions regressions,
                              const TestedClaims& claims) {
  std::vector<Findings> all;
  for (const SampledUnit& unit : units) {
    Findings& findings =
        all.emplace_back(Findings{fmt::format("KScope: {}, under the rule {}", unit.name.heading(),
                                              name_of(unit.test.rule, kRuleNames))});
    Sentences& sentences = findings.sentences;
    if (unit.is_scored)
      sentences.emplace_back(
          "These responses are drawn from scores, so they are answers without reasoning.");
    add_statuses(findings, unit);
    add_features(findings, unit, regressions);
    add_rewrites(findings, unit);
    add_verdicts(findings, claims.by_unit[&unit - units.data()], claims.alpha, "kscope-claims");
    if (!unit.troubles.empty())
      sentences.emplace_back(
          "Some things could not be measured; the table kscope-left-out counts them.");
  }
  return all;
}

}  // namespace kgprobe
