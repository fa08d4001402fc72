#include "report/kscope/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/base/enum_names.h"
#include "kgprobe/base/strings.h"
#include "report/kscope/claims.h"

namespace kgprobe {
namespace {

using Sentences = std::vector<std::string>;

void add_statuses(Sentences& sentences, const SampledUnit& unit) {
  for (const std::string& context : unit.original_contexts()) {
    const Estimate success = unit.share(Status::kConsistentCorrect, context);
    const std::string opening = context == kNoContext ? "Without context" : "With " + context;
    if (success.items == 0) {
      sentences.push_back(opening + ", no question has a status.");
      continue;
    }
    const Estimate gain = unit.gain(context, kNoContext);
    sentences.push_back(fmt::format(
        "{}, {} of {} are consistent correct{}; {:.1f}% are absent, and {:.1f}% consistent wrong.",
        opening, in_words(success), counted(success.items, "question"),
        context == kNoContext || gain.items == 0 ? ""
                                                 : ", a change of " + in_words(gain, " points"),
        100 * unit.share(Status::kAbsent, context).value,
        100 * unit.share(Status::kConsistentWrong, context).value));
  }
}

void add_rewrites(Sentences& sentences, const SampledUnit& unit) {
  for (const std::string& context : unit.contexts) {
    const std::string original = unit.original_of(context);
    const Estimate gain = unit.gain(context, original);
    if (!contains(context, "+") || gain.items == 0) continue;
    sentences.push_back(fmt::format("Against {}, {} changes success by {}, on {}.", original,
                                    context, in_words(gain, " points"),
                                    counted(gain.items, "question")));
  }
}

void add_features(Sentences& sentences, const SampledUnit& unit, Regressions regressions) {
  bool has_any = false;
  const std::size_t before = sentences.size();
  for (const Regression& one : regressions) {
    has_any |= one.unit == &unit;
    if (one.unit != &unit || !one.is_kept()) continue;
    const std::size_t first = std::ranges::find(one.ranks, 1) - one.ranks.begin();
    sentences.push_back(
        fmt::format("From {}, the feature that best predicts success is {}{}.", in_words(one.start),
                    kFeatureNames.at(one.features[first]),
                    one.doubles[first].empty()
                        ? ""
                        : ", which cannot be told from " + join(one.doubles[first], " or ")));
  }
  if (has_any && sentences.size() == before)
    sentences.emplace_back("No regression on the features was kept; their table says why.");
}

void add_verdicts(Sentences& sentences, const std::vector<Claim>& claims) {
  for (const Verdict verdict :
       {Verdict::kSupported, Verdict::kContradicted, Verdict::kInconclusive}) {
    Sentences texts;
    for (const Claim& claim : claims) {
      if (!claim.parts.empty() && claim.verdict() == verdict)
        texts.push_back(ascii_lower(claim.text));
    }
    if (!texts.empty())
      sentences.push_back(
          fmt::format("{}: {}.", capitalise(verdict_name(verdict)), join(texts, "; ")));
  }
}

}  // namespace

std::vector<Findings> find_in(SampledUnits units, Regressions regressions) {
  std::vector<Findings> all;
  for (const SampledUnit& unit : units) {
    Findings& findings =
        all.emplace_back(Findings{fmt::format("KScope: {}, under the rule {}", unit.name.heading(),
                                              name_of(unit.test.rule, kRuleNames))});
    Sentences& sentences = findings.sentences;
    if (unit.is_scored)
      sentences.emplace_back(
          "These responses are drawn from scores, so they are answers without reasoning.");
    add_statuses(sentences, unit);
    add_features(sentences, unit, regressions);
    add_rewrites(sentences, unit);
    add_verdicts(sentences, test_claims(unit, units));
    if (!unit.troubles.empty())
      sentences.emplace_back(
          "Some things could not be measured; the table kscope-left-out counts them.");
  }
  return all;
}

}  // namespace kgprobe
