#include <fmt/format.h>

#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

using Use = OfferedMeasure::Use;

class Offerer {
 public:
  Offerer(MeasureOffer& offer, const Unit& unit) : unit_(&unit), offer_(&offer) {}

  void add_base(std::size_t band) {
    const auto accuracy = [](const Cases& cases) { return cases.share(&Case::correct); };
    add("accuracy", {}, band, "Right with no knowledge", accuracy, true).is_headline &=
        deepest_.empty();
    add("base_accuracy", {}, band, "Right with no knowledge", accuracy);
  }

  void add_condition(const Condition& condition, std::size_t band) {
    const std::string label = unit_->label_of(condition);
    const auto deepest = deepest_.find(condition.retriever);
    const bool is_deepest = deepest != deepest_.end() && deepest->second == condition;
    const auto on_request = [&](const char* measure, std::string_view title, Statistic statistic,
                                bool is_headline = false) {
      add(measure, condition, band, fmt::format("{}: {}", title, label), statistic).is_headline =
          is_headline && band == kAllBands;
    };
    add(
        "accuracy", condition, band, "Right with " + label,
        [](auto& cases) { return cases.share(&Case::correct); }, is_deepest);
    if (is_deepest) {
      on_request(
          "base_accuracy", "Right with no knowledge, on the same questions",
          [](auto& cases) { return cases.share(&Case::correct_at_base); }, true);
    }
    on_request(
        "gain", "Gain in accuracy",
        [](auto& cases) { return cases.mean(&Case::gain, kShareChange); }, is_deepest);
    on_request(
        "helped", "Helped", [](auto& cases) { return cases.share(&Case::helped); }, is_deepest);
    on_request(
        "harmed", "Harmed", [](auto& cases) { return cases.share(&Case::harmed); }, is_deepest);
    on_request("robustness", "Median robustness",
               [](auto& cases) { return cases.median(&Case::robustness, kProbability); });
    const Statistic switched = [](auto& cases) { return cases.share(&Case::switched); };
    add("switched", condition, band, "Changes its answer with " + label, switched);
    if (condition.is("noise")) {
      add("switched_by_noise", condition, band, "Changes its answer with " + label, switched,
          condition == unit_->family("noise").front());
    }
    add(
        "rescued", condition, band, "Wrong answers mended by " + label,
        [](auto& cases) { return cases.wrong_at_base().share(&Case::correct); },
        condition.is("gold"));
    if (!condition.has_target()) return;
    on_request("acceptance", "Median acceptance",
               [](auto& cases) { return cases.median(&Case::acceptance, kProbability); });
    on_request("lift", "Median lift",
               [](auto& cases) { return cases.median(&Case::lift, kProbabilityChange); });
    const bool is_second = condition == evidence_for_rank(2);
    OfferedMeasure& adoption = add(
        "adoption", condition, band,
        condition.is("rival") ? "Follows evidence for its " + label : "Adoption: " + label,
        [](auto& cases) { return cases.share(&Case::adoption); }, is_second);
    if (is_second && band != kMidBand) adoption.use = Use::kMain;
  }

 private:
  using Statistic = Estimate (*)(const Cases&);

  // Over all the bands, a main one is in the overview and is a headline.
  OfferedMeasure& add(const char* measure, const std::optional<Condition>& condition,
                      std::size_t band, std::string title, Statistic statistic,
                      bool is_main = false) {
    const std::string band_word(band == kAllBands ? "" : kBands.at(band));
    if (!band_word.empty()) title += ", at " + band_word + " confidence";
    is_main &= band == kAllBands;
    const auto measured = [unit = unit_, condition, band, statistic]() -> Headline {
      if (!condition) return {statistic(Cases(*unit).in_band(band)), damage_to(*unit, {})};
      return {statistic(tabled_cases(*unit, *condition).in_band(band)),
              damage_to(*unit, {*condition})};
    };
    return offer_->measures.emplace_back(
        OfferedMeasure{{measure, condition ? condition->name() : "base", band_word},
                       std::move(title),
                       is_main ? Use::kMain : Use::kOnRequest,
                       measured,
                       is_main});
  }

  const Unit* unit_;
  MeasureOffer* offer_;
  std::map<std::string, Condition> deepest_ = deepest_retrievals(*unit_);
};

}  // namespace

void offer_measures(std::vector<MeasureOffer>& offers, const Unit& unit) {
  Offerer offerer(offers.emplace_back(MeasureOffer{&unit}), unit);
  for (std::size_t band = 0; band <= kAllBands; ++band) offerer.add_base(band);
  for (const Condition& condition : unit.conditions) {
    for (const std::size_t band : {kAllBands, kLowBand, kMidBand, kHighBand})
      offerer.add_condition(condition, band);
  }
}

}  // namespace kgprobe
