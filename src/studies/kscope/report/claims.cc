#include <algorithm>

#include "base/lists.h"
#include "base/random.h"
#include "stats/summary.h"
#include "studies/kscope/report/sampled_unit.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

using Parts = std::vector<ClaimPart>;
using Times = std::vector<std::size_t>;

constexpr std::size_t kClaimResamples = 1000;
// The paper's claims are about a context that holds the answer.
constexpr const char* kGoldContext = "gold";

Parts gain_part(const SampledUnit& unit, const std::string& context, const std::string& over,
                std::optional<Status> start = {}) {
  if (!unit.has(context) || !unit.has(over)) return {};
  return {positive("success, " + context + " less " + over, unit.gain(context, over, start),
                   unit.damage_to({context, over}))};
}

// The paired difference between two units, on the questions that both have.
ClaimPart lead_over(std::string name, const SampledUnit& unit, const SampledUnit& other,
                    const std::vector<std::string>& contexts, const QuestionMeasure& measure,
                    const Scale& scale) {
  const auto lead = [&](const SampledQuestion& question) {
    const SampledQuestion* same = other.find(question.id);
    return same == nullptr ? NAN : measure(question) - measure(*same);
  };
  const std::string damage = unit.damage_to(contexts);
  return positive(std::move(name), unit.mean(lead, scale),
                  damage.empty() ? other.damage_to(contexts) : damage);
}

bool is_comparable(const SampledUnit& unit, const SampledUnit& other) {
  return other.name.dataset == unit.name.dataset && other.name.variant == unit.name.variant &&
         other.test.rule == unit.test.rule && other.is_scored == unit.is_scored &&
         other.has(kNoContext) && unit.has(kNoContext);
}

// Of its own family, and asked in the same way.
const SampledUnit* smallest_sibling(const SampledUnit& unit, SampledUnits units) {
  const SampledUnit* smallest = nullptr;
  for (const SampledUnit& other : units) {
    if (is_comparable(unit, other) && other.is_open == unit.is_open &&
        family_of(other.model) == family_of(unit.model) &&
        size_of(other) < size_of(smallest == nullptr ? unit : *smallest)) {
      smallest = &other;
    }
  }
  return smallest;
}

ClaimPart gains_less(std::string name, const SampledUnit& unit, const SampledUnit& other) {
  const auto loss = [](const SampledQuestion& one) {
    return one.succeeds(kNoContext) - one.succeeds(kGoldContext);
  };
  return lead_over(std::move(name), unit, other, {kNoContext, kGoldContext}, loss, {-2, 2, true});
}

Claims size_claims(const SampledUnit& unit, SampledUnits units) {
  Claims claims = {{"Larger models know more"}, {"Context narrows that gap"}};
  const SampledUnit* smaller = smallest_sibling(unit, units);
  if (smaller == nullptr) return claims;
  claims[0].parts = {lead_over(
      "consistent correct, less " + smaller->model + "'s", unit, *smaller, {kNoContext},
      [](const SampledQuestion& one) { return one.succeeds(kNoContext); }, kShareChange)};
  if (unit.has(kGoldContext) && smaller->has(kGoldContext)) {
    // A gap must be there before it can narrow.
    claims[1].parts = {claims[0].parts.front(),
                       gains_less("that lead, less the lead with gold", unit, *smaller)};
  }
  return claims;
}

Parts open_gains_less(const SampledUnit& unit, SampledUnits units) {
  for (const SampledUnit& other : units) {
    if (unit.is_open && !other.is_open && other.model == unit.model && is_comparable(unit, other) &&
        unit.has(kGoldContext) && other.has(kGoldContext)) {
      return {gains_less("gain from gold, with choices less open", unit, other)};
    }
  }
  return {};
}

Parts combined_helps_most(const SampledUnit& unit) {
  const std::string original = kGoldContext;
  Parts parts;
  for (const char* other : {"", "+credibility", "+naive", "+constrained"}) {
    const Parts own = gain_part(unit, original + "+combined", original + other);
    if (own.empty()) return {};
    parts.push_back(own.front());
  }
  return parts;
}

ClaimPart over_regressions(std::string name, Estimate effect) {
  ClaimPart part = positive(std::move(name), std::move(effect));
  part.item = "regression";
  return part;
}

ClaimPart ranks_high(Regressions kept, std::string_view name) {
  const std::size_t feature = std::ranges::find(kFeatureNames, name) - kFeatureNames.begin();
  std::vector<Observation> on_top;
  double chance = 0;
  for (const Regression& one : kept) {
    on_top.push_back({on_top.size(), one.has_on_top(feature) ? 1.0 : 0.0});
    chance += std::min(1.0, double{kTopFeatures} / static_cast<double>(one.features.size()));
  }
  return over_regressions(std::string(name) + " in the top five, less chance",
                          Resampler(kept.size(), kClaimResamples, 0).mean(on_top, kShare) -
                              Estimate{chance / static_cast<double>(kept.size())});
}

double agreement_gap(Regressions kept, const Times& times) {
  std::vector<double> among_others;
  std::vector<double> with_wrong;
  for (const auto& [first, second, rho] : rank_agreements(kept, times)) {
    if (!std::isnan(rho))
      (second == Status::kConsistentWrong ? with_wrong : among_others).push_back(rho);
  }
  return mean(among_others) - mean(with_wrong);
}

Estimate resampled_gap(Regressions kept) {
  std::vector<double> replicates;
  Random random(0);
  for (std::size_t resample = 0; resample < kClaimResamples; ++resample) {
    Times times(kept.size());
    for (std::size_t draw = 0; draw < times.size(); ++draw) ++times[random.below(times.size())];
    replicates.push_back(agreement_gap(kept, times));
  }
  return from_replicates(agreement_gap(kept, {}), std::move(replicates), kept.size());
}

}  // namespace

Claims test_claims(const SampledUnit& unit, SampledUnits units) {
  const std::string context = kGoldContext;
  Claims claims = size_claims(unit, units);
  claims.insert(claims.begin(),
                Claim{"Context raises consistent correct", gain_part(unit, context, kNoContext)});
  claims.insert(claims.end(),
                {{"Noisy context helps less than gold", gain_part(unit, "gold", "noisy")},
                 {"Open answers gain less than multiple choice", open_gains_less(unit, units)},
                 {"Naive summaries hurt", gain_part(unit, context, context + "+naive")},
                 {"Credibility helps the consistent wrong",
                  gain_part(unit, context + "+credibility", context, Status::kConsistentWrong)},
                 {"The combination helps most", combined_helps_most(unit)}});
  return claims;
}

Claims test_claims(Regressions regressions) {
  const std::vector<Regression> kept = filtered(regressions, &Regression::is_kept);
  Claims claims = {{"Length and entropy rank high"},
                   {"Consistent wrong ranks the features differently"}};
  if (kept.empty()) return claims;
  claims[0].parts = {ranks_high(kept, "length"), ranks_high(kept, "context_entropy")};
  if (const Estimate gap = resampled_gap(kept); !std::isnan(gap.value))
    claims[1].parts = {over_regressions("mean rho among the others, less with it", gap)};
  return claims;
}

TestedClaims test_claims(SampledUnits units, Regressions regressions) {
  TestedClaims tested;
  for (const SampledUnit& unit : units) tested.by_unit.push_back(test_claims(unit, units));
  tested.by_unit.push_back(test_claims(regressions));
  tested.alpha = corrected_alpha(tested.by_unit);
  return tested;
}

Table kscope_claims_table(SampledUnits units, Regressions regressions, const TestedClaims& claims) {
  Table table = empty_claims_table("kscope-claims", "KScope's claims, tested (points)");
  const auto& [all, alpha] = claims;
  for (std::size_t i = 0; i < units.size(); ++i)
    add_claims(add_section(table, units[i]), all[i], alpha,
               "its contexts or models are not in the records");
  if (regressions.empty()) return table;
  TableSection& pooled = add_pooled_section(table, regressions);
  add_claims(pooled, all.back(), alpha, "too few regressions were kept");
  pooled.notes.emplace_back("Here N and the resampling are over regressions, not questions.");
  return table;
}

}  // namespace kgprobe
