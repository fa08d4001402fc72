#include <fmt/format.h>

#include "studies/acceptance/report/sections.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

struct FeatureObservations {
  std::vector<Observation> acceptance;
  std::vector<Observation> lift;
  std::vector<Observation> adoption;
};

using FeatureValue = std::pair<FeatureMeans::Feature, std::string_view>;

std::map<FeatureValue, FeatureObservations> observe_features(const Unit& unit) {
  std::map<FeatureValue, FeatureObservations> observed;
  for (const QuestionResult& question : unit.questions) {
    for (const FeatureMeans& means : question.features) {
      FeatureObservations& own = observed[{means.feature, *means.value}];
      own.acceptance.push_back({question.slot, means.acceptance});
      own.lift.push_back({question.slot, means.lift});
      own.adoption.push_back({question.slot, means.adoption});
    }
  }
  return observed;
}

bool targets_the_key(const Case& one) {
  return one.outcome->target && one.question->answer &&
         one.question->is_same(*one.outcome->target, *one.question->answer);
}

}  // namespace

Table features_table(const Unit& unit) {
  constexpr std::array<std::string_view, 3> kFeatures = {"last relation", "edges", "edge weight"};
  Table table{
      .name = "evidence-features",
      .title = "Acceptance of one rival statement, by its relation, length and weight (mean %)",
      .columns = {{"feature", "Feature"},
                  {"value", "Value"},
                  {"n", "N", Kind::kCount},
                  {"acceptance", "Acceptance", Kind::kPercent},
                  {"lift", "Lift", Kind::kPercent},
                  {"adoption", "Adoption", Kind::kPercent}}};
  const auto observed = observe_features(unit);
  if (observed.empty()) return table;
  TableSection& section = add_section(table, unit, unit.family("rival"));
  for (const auto& [key, own] : observed) {
    section.rows.push_back({label(kFeatures.at(static_cast<std::size_t>(key.first))),
                            label(key.second), count(own.lift.size()),
                            cell(unit.resampler->mean(own.acceptance, kProbability)),
                            cell(unit.resampler->mean(own.lift, kProbabilityChange)),
                            cell(unit.resampler->mean(own.adoption, kProbability))});
  }
  section.notes.emplace_back(
      "Each of the N questions counts once, with the mean of such statements for all but its top "
      "choice.");
  return table;
}

Table rivals_table(const Unit& unit) {
  Table table{.name = "right-and-wrong-rivals",
              .title = "Acceptance of right and of wrong rivals, where the base is wrong (mean %)",
              .columns = {{"rank", "Rank"},
                          {"n_right", "N right", Kind::kCount},
                          {"n_wrong", "N wrong", Kind::kCount},
                          {"right", "Right", Kind::kPercent},
                          {"wrong", "Wrong", Kind::kPercent},
                          {"difference", "Right less wrong", Kind::kPercent}}};
  const Conditions rivals = unit.family("rival");
  if (rivals.empty() || Cases(unit).count(&Case::has_key) == 0) return table;
  TableSection& section = add_section(table, unit, rivals);
  for (const RankGroup& group : rank_groups(rivals)) {
    const Cases cases = Cases(unit, group.conditions).with_path().wrong_at_base();
    const Cases right = cases.where(targets_the_key);
    const Cases wrong = cases.where(std::not_fn(targets_the_key));
    const Estimate of_right = right.mean(&Case::acceptance, kProbability);
    const Estimate of_wrong = wrong.mean(&Case::acceptance, kProbability);
    section.rows.push_back({label(group.name), count(right.size()), count(wrong.size()),
                            cell(of_right), cell(of_wrong), cell(of_right - of_wrong)});
  }
  section.notes.emplace_back(
      "Cases with no path are left out. Right rivals tend to rank higher, so compare within a "
      "rank.");
  return table;
}

Table contradictions_table(const Unit& unit) {
  Table table{.name = "contradictions",
              .title = "Questions whose statements contradict each other (%)",
              .columns = {{"band", "Band"},
                          {"n", "N", Kind::kCount},
                          {"contradictory", "Contradictory", Kind::kPercent},
                          {"conflict", "Mean conflict", Kind::kPercent}}};
  const auto conflict = [](const Case& one) { return one.question->conflict; };
  const Cases all = Cases(unit).where([&](auto& one) { return !std::isnan(conflict(one)); });
  if (all.size() == 0) return table;
  TableSection& section = add_section(table, unit, unit.conditions_where(is_rank_evidence));
  for (std::size_t band = 0; band <= kAllBands; ++band) {
    const Cases cases = all.in_band(band);
    section.rows.push_back({label(band_name(band)), count(cases.size()),
                            cell(cases.share([&](auto& one) {
                              return Case::as_number(conflict(one) >= kContradiction);
                            })),
                            cell(cases.mean(conflict, kProbability))});
  }
  section.notes.push_back(fmt::format(
      "A question is contradictory if one statement for a choice raises it by {:g} points or "
      "more, "
      "and another for the same choice lowers it by as much. N is the questions with two "
      "statements for some choice. The more are scored, the likelier that is.",
      100 * kContradiction));
  return table;
}

}  // namespace kgprobe
