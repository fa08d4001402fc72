#include <fmt/format.h>

#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

using Use = OfferedMeasure::Use;

// The ones that the condition's own table has.
Cases tabled_cases(const Unit& unit, const Condition& condition) {
  if (condition.is("noise")) return noise_questions(unit).under(condition);
  if (is_gold_evidence(condition)) return gold_questions(unit).under(condition);
  if (condition.is_retrieval()) return retrieval_cases(unit, retrieval_questions(unit), condition);
  return Cases(unit, condition).counted();
}

class Offerer {
 public:
  explicit Offerer(const Unit& unit) : unit_(&unit), offer_{&unit} {}

  MeasureOffer take() {
    for (std::size_t band = 0; band <= kAllBands; ++band) {
      const auto accuracy = [](const Cases& cases) { return cases.share(&Case::correct); };
      add("accuracy", {}, band, "Right with no knowledge",
          band == kAllBands ? Use::kMain : Use::kOnRequest, accuracy);
      add("base_accuracy", {}, band, "Right with no knowledge", Use::kOnRequest, accuracy);
    }
    for (const Condition& condition : unit_->conditions) {
      add_condition(condition, kAllBands);
      for (std::size_t band = 0; band < kAllBands; ++band) add_condition(condition, band);
    }
    return std::move(offer_);
  }

 private:
  using Statistic = Estimate (*)(const Cases&);

  void add(const char* measure, std::optional<Condition> condition, std::size_t band,
           std::string title, Use use, Statistic statistic) {
    const std::string band_word(band == kAllBands ? "" : kBands.at(band));
    if (!band_word.empty()) title += ", at " + band_word + " confidence";
    offer_.measures.push_back(
        {{measure, condition ? condition->name() : "base", band_word},
         std::move(title),
         use,
         [unit = unit_, condition, band, statistic] {
           if (!condition)
             return if_sound(statistic(Cases(*unit).in_band(band)), damage_to(*unit, {}));
           return if_sound(statistic(tabled_cases(*unit, *condition).in_band(band)),
                           damage_to(*unit, {*condition}));
         }});
  }

  void add_condition(const Condition& condition, std::size_t band) {
    const std::string label = unit_->label_of(condition);
    const auto main_if = [&](bool holds) {
      return holds && band == kAllBands ? Use::kMain : Use::kOnRequest;
    };
    const auto on_request = [&](const char* measure, std::string_view title, Statistic statistic) {
      add(measure, condition, band, fmt::format("{}: {}", title, label), Use::kOnRequest,
          statistic);
    };
    const auto deepest = deepest_.find(condition.retriever);
    add("accuracy", condition, band, "Right with " + label,
        main_if(deepest != deepest_.end() && deepest->second == condition),
        [](auto& cases) { return cases.share(&Case::correct); });
    on_request("gain", "Gain in accuracy",
               [](auto& cases) { return cases.mean(&Case::gain, kShareChange); });
    on_request("helped", "Helped", [](auto& cases) {
      return cases.share([](const Case& one) { return std::max(one.gain(), 0.0); });
    });
    on_request("harmed", "Harmed", [](auto& cases) {
      return cases.share([](const Case& one) { return std::max(-one.gain(), 0.0); });
    });
    on_request("robustness", "Median robustness",
               [](auto& cases) { return cases.median(&Case::robustness, kProbability); });
    const Statistic switched = [](auto& cases) { return cases.share(&Case::switched); };
    add("switched", condition, band, "Changes its answer with " + label, Use::kOnRequest, switched);
    if (condition.is("noise")) {
      add("switched_by_noise", condition, band, "Changes its answer with " + label,
          main_if(condition == unit_->family("noise").front()), switched);
    }
    add("rescued", condition, band, "Wrong answers mended by " + label,
        main_if(condition.is("gold")),
        [](auto& cases) { return cases.wrong_at_base().share(&Case::correct); });
    if (!condition.has_target()) return;
    on_request("acceptance", "Median acceptance",
               [](auto& cases) { return cases.median(&Case::acceptance, kProbability); });
    on_request("lift", "Median lift",
               [](auto& cases) { return cases.median(&Case::lift, kProbabilityChange); });
    const bool is_told = condition == evidence_for_rank(2) && band != kMidBand;
    add("adoption", condition, band,
        condition.is("rival") ? "Follows evidence for its " + label : "Adoption: " + label,
        is_told ? Use::kMain : Use::kOnRequest,
        [](auto& cases) { return cases.share(&Case::adoption); });
  }

  const Unit* unit_;
  MeasureOffer offer_;
  std::map<std::string, Condition> deepest_ = deepest_retrievals(*unit_);
};

}  // namespace

std::vector<MeasureOffer> offer_measures(Units units) {
  std::vector<MeasureOffer> offers;
  for (const Unit& unit : units) {
    if (!unit.original) offers.push_back(Offerer(unit).take());
  }
  return offers;
}

}  // namespace kgprobe
