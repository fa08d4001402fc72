#include <algorithm>
#include <future>

#include "analysis/comparison.h"
#include "base/strings.h"
#include "coverage/fitted_truths.h"
#include "coverage/simulations.h"
#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/policy.h"
#include "studies/acceptance/report/sections.h"
#include "studies/acceptance/report/tables.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

constexpr double kLeastCoverage = 0.93;
constexpr double kMaxCoverageWhenLarge = 0.98;

struct Quantity {
  std::string kind;
  Estimate estimate;
};
using Quantities = std::map<std::string, Quantity>;

std::string kind_of(const Table& table, const NamedNumber& number) {
  const Estimate& estimate = number.estimate;
  if (number.measure == "cutoff") return "Retrieval's cut-off";
  if (table.name == "retrieval-cutoff" && number.measure == "gain")
    return "Retrieval's held-out gain";
  if (number.measure.starts_with("ece")) return "Calibration error";
  if (table.name.starts_with("compare"))
    return estimate.spread ? "`compare`: shares and means" : "`compare`: quartiles and SDs";
  if (number.measure.ends_with("_sd")) return "Standard deviations";
  if (!estimate.spread) return "Quartiles";
  if (contains(number.row, "rivals")) return "Pooled ranks";
  if (estimate.scale.is_share()) return "Shares";
  if (estimate.scale.is_discrete) return "Paired changes in a share";
  if (std::isinf(estimate.scale.high)) return "Means with no upper limit";
  return estimate.scale.low < 0 ? "Paired changes in a probability" : "Mean probabilities";
}

void add_table(Quantities& found, const Table& table, std::string_view prefix = "") {
  for (const TableSection& section : table.sections) {
    for (const NamedNumber& number : named_numbers(table, section)) {
      const bool is_one_side = number.measure == "a" || number.measure == "b";
      if (number.estimate.is_constant() || is_one_side) continue;
      // Rows that only a count tells apart, such as a depth, do not occur in these tables.
      found[fmt::format("{} {} {}", table.name, number.row, number.measure)] = {
          std::string(prefix) + kind_of(table, number), number.estimate};
    }
  }
}

Quantities of_scored(const Unit& unit) {
  const Units units(&unit, 1);
  Quantities found;
  for (const Table& table : paper_tables(units)) add_table(found, table);
  add_table(found, joined_table(units));
  for (const auto make : {decomposition_table, noise_decomposition_table, controls_table,
                          calibration_table, features_table, rivals_table, contradictions_table,
                          retrieval_table, retrieval_cutoff_table})
    add_table(found, make(unit));
  // Its interval is for these questions at the fitted cut-offs, which have their own.
  std::erase_if(found, [](const auto& entry) { return entry.first.ends_with(" retrieved"); });
  for (const Claim& claim : test_claims(unit)) {
    for (const ClaimPart& part : claim.parts)
      found[part.name] = {"The claims' effects", part.effect};
  }
  return found;
}

Quantities of_pair(const std::array<Unit, 2>& pair) {
  Quantities found;
  for (const Table& table : compare_units(pair.front(), pair.back())) add_table(found, table);
  return found;
}

Quantities of_sampled(const SampledUnit& unit) {
  Quantities found;
  for (const auto make : {shares_table, transitions_table, rewrites_table, rewrite_features_table})
    add_table(found, make(unit), "KScope: ");
  // A table shows these without an interval.
  std::erase_if(found, [](const auto& entry) {
    return entry.first.ends_with(" before") || entry.first.ends_with(" after");
  });
  return found;
}

Quantities of_policies(const PolicyComparison& policies) {
  Quantities found;
  add_table(found, policies.table);
  for (auto& entry : found) entry.second.kind = "`policy`";
  return found;
}

void set_fitted_truth(Quantities& truth, const Unit& population, const PolicyRule& rule) {
  const Cases cases(population);
  const double accuracy = true_mean(cases, std::bind_front(is_right_under, rule));
  truth.at("policy fitted accuracy").estimate.value = accuracy;
  truth.at("policy fitted gain").estimate.value = accuracy - true_mean(cases, &Case::correct);
  truth.erase("policy fitted prompts");
}

void set_held_out_truth(Quantities& truth, const Unit& population, const Unit& study) {
  for (const Condition& condition : population.conditions) {
    const double cutoff = retrieval_cutoff(Cases(study, condition)).value;
    truth.at(fmt::format("retrieval-cutoff {} gain", condition.retriever)).estimate.value =
        true_mean(Cases(population, condition),
                  [&](const Case& one) { return one.confidence() <= cutoff ? one.gain() : 0; });
  }
}

struct Tally {
  double intervals = 0;
  double covering = 0;
};

struct Tallies {
  std::map<std::string, Tally> by_kind;
  std::size_t shares_without_width = 0;

  // Leaves out what could not miss: a value that every question has, and an unbounded interval.
  void add(const Quantities& study, const Quantities& population) {
    constexpr double kRounding = 1e-6;
    for (const auto& [name, quantity] : study) {
      const auto truth = population.find(name);
      const Interval interval = quantity.estimate.interval();
      if (quantity.estimate.scale.is_share() && interval.low == interval.high)
        ++shares_without_width;
      if (truth == population.end() || std::isnan(quantity.estimate.value)) continue;
      Tally& tally = by_kind[quantity.kind];
      if (quantity.estimate.is_unbounded()) continue;
      const Estimate& whole = truth->second.estimate;
      if (whole.spread ? whole.spread->variance < 1e-12 : name.ends_with("_sd") && whole.value == 0)
        continue;
      ++tally.intervals;
      if (interval.low - kRounding <= whole.value && whole.value <= interval.high + kRounding)
        ++tally.covering;
    }
  }
};

void add_importances(Tallies& tallies, const SampledUnit& population, std::size_t size,
                     std::size_t studies) {
  tallies.by_kind.try_emplace("KScope: Feature importances");  // Small studies fit none.
  const std::vector<Regression> whole = fit_regressions({&population, 1}, KeepModels::kPaper);
  for (std::uint64_t seed = 0; seed < studies && !whole.empty(); ++seed) {
    const SampledUnit study = draw_study(population, size, seed);
    for (const Regression& own : fit_regressions({&study, 1}, KeepModels::kPaper)) {
      const std::vector<Estimate> importances = own.fit.value_or(Attribution()).importances;
      if (importances.empty()) continue;
      const std::vector<double> truths =
          true_importances(*std::ranges::find(whole, own.start, &Regression::start), own);
      for (std::size_t i = 0; i < truths.size(); ++i) {
        tallies.add({{"", {"KScope: Feature importances", importances[i]}}},
                    {{"", {"", {truths[i]}}}});
      }
    }
  }
}

Tallies simulate(const Populations& populations, std::size_t size, std::size_t studies) {
  Tallies tallies;
  const auto add_studies = [&](const auto& population, const auto& measure) {
    const Quantities truth = measure(population);
    for (std::uint64_t seed = 0; seed < studies; ++seed)
      tallies.add(measure(draw_study(population, size, seed)), truth);
  };
  for (const Unit& unit : populations.scored) {
    add_studies(unit, of_scored);
    Quantities truth = of_policies(compare_policies({&unit, 1}, 0));
    for (std::uint64_t seed = 0; seed < studies; ++seed) {
      const Unit study = draw_study(unit, size, seed);
      const PolicyComparison policies = compare_policies({&study, 1}, 0);
      set_fitted_truth(truth, unit, policies.rules.front());
      tallies.add(of_policies(policies), truth);
    }
  }
  Quantities of_retrieval = of_scored(populations.retrieval);
  for (std::uint64_t seed = 0; seed < studies; ++seed) {
    const Unit study = draw_study(populations.retrieval, size, seed);
    set_held_out_truth(of_retrieval, populations.retrieval, study);
    tallies.add(of_scored(study), of_retrieval);
  }
  for (const SampledUnit& unit : populations.sampled) {
    add_studies(unit, of_sampled);
    add_importances(tallies, unit, size, studies);
  }
  for (const auto& pair : populations.pairs) {
    const Quantities truth = of_pair(pair);
    for (std::uint64_t seed = 0; seed < studies; ++seed)
      tallies.add(of_pair({draw_study(pair[0], size, seed), draw_study(pair[1], size, seed)}),
                  truth);
  }
  return tallies;
}

}  // namespace

bool intervals_cover(const Populations& populations, std::size_t studies) {
  std::vector<std::future<Tallies>> pending;
  pending.reserve(kStudySizes.size());
  for (const std::size_t size : kStudySizes)
    pending.push_back(
        std::async(std::launch::async, simulate, std::cref(populations), size, studies));
  // A short run is allowed its own noise. A study's intervals count as four independent ones.
  const double slack =
      studies >= kFullStudies ? 0 : 2 * std::sqrt(0.05 * 0.95 / 4 / static_cast<double>(studies));
  bool is_fine = true;
  std::map<std::string, std::string> lines;
  for (std::size_t i = 0; i < pending.size(); ++i) {
    const Tallies tallies = pending[i].get();
    is_fine &= tallies.shares_without_width == 0;
    for (const auto& [kind, tally] : tallies.by_kind) {
      if (tally.intervals < static_cast<double>(studies)) {
        lines[kind] += " Seldom bounded |";
        is_fine &= i + 1 < pending.size();
        continue;
      }
      const double coverage = tally.covering / tally.intervals;
      const bool holds = coverage >= kLeastCoverage - slack &&
                         (i + 1 < pending.size() || coverage <= kMaxCoverageWhenLarge + slack);
      lines[kind] += fmt::format(" {:.1f}{} |", 100 * coverage, holds ? "" : " (out of bounds)");
      is_fine &= holds;
    }
  }
  fmt::print("| Coverage (%) | 10 | 30 | 100 | 400 |\n");
  for (const auto& [kind, line] : lines) fmt::print("| {} |{}\n", kind, line);
  return is_fine;
}

}  // namespace kgprobe
