#include "report/kscope/claims.h"

#include <algorithm>
#include <numeric>

#include "kgprobe/base/random.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/stats/correlation.h"
#include "kgprobe/stats/summary.h"
#include "report/kscope/model_names.h"

namespace kgprobe {
namespace {

using Parts = std::vector<ClaimPart>;
using Times = std::vector<std::size_t>;

constexpr std::size_t kResamples = 1000;

Parts gain_part(const SampledUnit& unit, const std::string& context, const std::string& over,
                std::optional<Status> start = {}) {
  if (!unit.has(context) || !unit.has(over)) return {};
  return {positive("success, " + context + " less " + over, unit.gain(context, over, start))};
}

// The paired difference between two units, on the questions that both have.
Estimate lead_over(const SampledUnit& unit, const SampledUnit& other,
                   const QuestionMeasure& measure) {
  return unit.mean([&](const SampledQuestion& question) {
    const SampledQuestion* same = other.find(question.id);
    return same == nullptr ? NAN : measure(question) - measure(*same);
  });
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

QuestionMeasure gain_from(const std::string& context) {
  return [context](const SampledQuestion& one) {
    return one.succeeds(context) - one.succeeds(kNoContext);
  };
}

std::vector<Claim> size_claims(const SampledUnit& unit, SampledUnits units) {
  std::vector<Claim> claims = {{"Larger models know more"}, {"Context narrows that gap"}};
  const SampledUnit* smaller = smallest_sibling(unit, units);
  if (smaller == nullptr) return claims;
  claims[0].parts = {positive("consistent correct, less " + smaller->model + "'s",
                              lead_over(unit, *smaller, [](const SampledQuestion& one) {
                                return one.succeeds(kNoContext);
                              }))};
  if (const std::string context = unit.main_context(); smaller->has(context)) {
    // A gap must be there before it can narrow.
    claims[1].parts = {claims[0].parts.front(),
                       positive("that lead, less the lead with " + context,
                                Estimate{0} - lead_over(unit, *smaller, gain_from(context)))};
  }
  return claims;
}

Parts open_gains_less(const SampledUnit& unit, SampledUnits units) {
  const std::string context = unit.main_context();
  for (const SampledUnit& other : units) {
    if (unit.is_open && !other.is_open && other.model == unit.model && is_comparable(unit, other) &&
        other.has(context)) {
      return {positive("gain from " + context + ", with choices less open",
                       Estimate{0} - lead_over(unit, other, gain_from(context)))};
    }
  }
  return {};
}

Parts combined_helps_most(const SampledUnit& unit) {
  const std::string original = unit.main_context();
  Parts parts;
  for (const char* other : {"", "+credibility", "+naive", "+constrained"}) {
    const Parts own = gain_part(unit, original + "+combined", original + other);
    if (own.empty()) return {};
    parts.push_back(own.front());
  }
  return parts;
}

Estimate over_regressions(Regressions regressions,
                          const std::function<double(const Times&)>& statistic) {
  Estimate estimate{.value = statistic(Times(regressions.size(), 1)), .items = regressions.size()};
  Random random(0);
  for (std::size_t resample = 0; resample < kResamples; ++resample) {
    Times times(regressions.size());
    for (std::size_t draw = 0; draw < times.size(); ++draw) ++times[random.below(times.size())];
    estimate.replicates.push_back(statistic(times));
  }
  return estimate;
}

ClaimPart ranks_high(Regressions kept, std::string_view name) {
  const std::size_t feature = std::ranges::find(kFeatureNames, name) - kFeatureNames.begin();
  const auto above_chance = [&](const Times& times) {
    double sum = 0;
    for (std::size_t i = 0; i < kept.size(); ++i) {
      const double chance =
          std::min(1.0, double{kTopFeatures} / static_cast<double>(kept[i].features.size()));
      sum += static_cast<double>(times[i]) * ((kept[i].has_on_top(feature) ? 1 : 0) - chance);
    }
    return sum / static_cast<double>(kept.size());
  };
  return positive(std::string(name) + " in the top five, less chance",
                  over_regressions(kept, above_chance));
}

double agreement_gap(Regressions kept, const Times& times) {
  std::vector<double> among_others;
  std::vector<double> with_wrong;
  for (const Status first : kStatuses) {
    for (const Status second : kStatuses) {
      if (first >= second) continue;
      const std::vector<double> one = top_shares(kept, first, times);
      const std::vector<double> other = top_shares(kept, second, times);
      const double rho = std::isnan(one.front() + other.front()) ? NAN : spearman(one, other);
      if (!std::isnan(rho))
        (second == Status::kConsistentWrong ? with_wrong : among_others).push_back(rho);
    }
  }
  return mean(among_others) - mean(with_wrong);
}

}  // namespace

std::vector<Claim> test_claims(const SampledUnit& unit, SampledUnits units) {
  const std::string context = unit.main_context();
  std::vector<Claim> claims = size_claims(unit, units);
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

std::vector<Claim> test_claims(Regressions regressions) {
  std::vector<Regression> kept;
  std::ranges::copy_if(regressions, std::back_inserter(kept), &Regression::is_kept);
  std::vector<Claim> claims = {{"Length and entropy rank high"},
                               {"Consistent wrong ranks the features differently"}};
  if (kept.empty()) return claims;
  claims[0].parts = {ranks_high(kept, "length"), ranks_high(kept, "context_entropy")};
  const Estimate gap =
      over_regressions(kept, [&](const Times& times) { return agreement_gap(kept, times); });
  if (!std::isnan(gap.value))
    claims[1].parts = {positive("mean rho among the others, less with it", gap)};
  return claims;
}

Table kscope_claims_table(SampledUnits units, Regressions regressions) {
  Table table = empty_claims_table("kscope-claims", "KScope's claims, tested (points)");
  for (const SampledUnit& unit : units)
    add_claims(add_section(table, unit), test_claims(unit, units), "the records cannot test it");
  if (regressions.empty()) return table;
  TableSection& pooled = add_pooled_section(table, regressions);
  add_claims(pooled, test_claims(regressions), "too few regressions were kept");
  pooled.notes.emplace_back("Here N and the resampling are over regressions, not questions.");
  return table;
}

}  // namespace kgprobe
