#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/strings.h"
#include "studies/acceptance/report/cases.h"
#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

using plot::Figure;
using plot::Panel;
using plot::Point;
using plot::point_at;
using Marks = Figure::Marks;

constexpr const char* kBandAxis = "Confidence with no knowledge (questions)";
constexpr const char* kIntervals = " Whiskers are 95% intervals.";

Point box_at(std::size_t band, const Cases& cases) {
  const auto at = cases.quantiles(&Case::acceptance, kProbability, {0.5, 0.05, 0.95, 0.25, 0.75});
  return {static_cast<double>(band), 100 * at[0].value, 100 * at[1].value,
          100 * at[2].value,         100 * at[3].value, 100 * at[4].value};
}

std::vector<std::string> band_categories(const Cases& questions) {
  return mapped(std::array{kLowBand, kMidBand, kHighBand}, [&](std::size_t band) {
    return fmt::format("{} ({})", kBands.at(band), questions.in_band(band).size());
  });
}

class FigureMaker {
 public:
  explicit FigureMaker(Units units) {
    for (const Unit& unit : units) {
      if (unit.original) continue;
      units_.push_back(&unit);
      labels_.chosen.insert(unit.name.labels.chosen.begin(), unit.name.labels.chosen.end());
      conditions_.insert(unit.conditions.begin(), unit.conditions.end());
      has_one_dataset_ &= unit.name.dataset == units.front().name.dataset;
    }
  }

  // A panel for each unit, with a series for each condition across the bands.
  Figure by_band(Figure figure, const std::function<bool(const Condition&)>& is_shown,
                 const std::function<Point(std::size_t, const Cases&)>& mark) const {
    const Conditions shown = conditions_where(is_shown);
    const auto rivals = static_cast<std::size_t>(
        std::ranges::count_if(shown, [](auto& one) { return one.is("rival"); }));
    for (const Condition& condition : shown) {
      figure.keys.push_back(
          {label_of(condition),
           condition.is("rival")
               ? plot::ordered_colour(figure.keys.size() + rivals - shown.size(), rivals)
               : plot::distinct_colour(1)});
    }
    figure.x_label = kBandAxis;
    for (const Unit* unit : units_) {
      if (unit->conditions_where(is_shown).empty()) continue;
      Panel& panel =
          figure.panels.emplace_back(Panel{title_of(*unit), band_categories(Cases(*unit))});
      for (const Condition& condition : shown) {
        const Cases cases = Cases(*unit, condition).counted();
        auto& series = panel.series.emplace_back();
        for (std::size_t band = 0; band < kBands.size(); ++band)
          series.push_back(mark(band, cases.in_band(band)));
      }
    }
    figure.caption += std::ranges::all_of(units_, &Unit::skips_pathless)
                          ? " Choices with no path are left out."
                          : " A choice with no path keeps its base probability.";
    return figure;
  }

  Figure framings() const {
    Figure figure{.name = "framings",
                  .caption = fmt::format("Each framing's paired change in mean acceptance, or for "
                                         "passages and noise in accuracy.{}",
                                         kIntervals),
                  .marks = Marks::kBars,
                  .x_label = "Condition",
                  .y_label = "Change (points)",
                  .y_range = std::nullopt,
                  .columns = 1};
    for (const Unit* unit : units_) {
      for (const bool has_target : {true, false}) {
        const Panel panel{.title = title_of(*unit),
                          .subtitle = has_target ? "Mean acceptance" : "Accuracy"};
        for (const FramingEffect& effect : framing_effects(*unit)) {
          if (effect.plain.has_target() == has_target)
            put(figure, panel, unit->name.labels.of(effect.framing), label_of(effect.plain),
                effect.main_change());
        }
      }
    }
    return figure;
  }

  Figure noise_by_rank() const {
    const Conditions noise = conditions_where([](auto& one) { return one.is("noise"); });
    const Condition shown =
        noise.empty() || std::ranges::count(noise, make_condition("noise", 10)) > 0
            ? make_condition("noise", 10)
            : noise.front();
    Figure figure{
        .name = "figure3",
        .caption = fmt::format(
            "Figure 3. The median probability of each choice by its rank, before and after {}.{}",
            label_of(shown), kIntervals),
        .marks = Marks::kBars,
        .x_label = "The choice's rank",
        .y_label = "Probability (%)",
        .columns = kBands.size()};
    for (const Unit* unit : units_) {
      const Cases all = noise_questions(*unit).under(shown);
      std::size_t ranks = 0;
      for (const Case& one : all) ranks = std::max(ranks, one.question->ranking.size());
      for (std::size_t band = 0; ranks > 0 && band < kBands.size(); ++band) {
        const Cases cases = all.in_band(band);
        const Panel panel = band_panel(*unit, band, cases.size());
        for (std::size_t rank = 0; rank < ranks; ++rank) {
          const auto at_rank = [rank](const Case& one) {
            const std::vector<std::size_t>& ranking = one.question->ranking;
            return rank < ranking.size() ? one.outcome->probs[ranking[rank]] : NAN;
          };
          const std::string name = std::to_string(rank + 1);
          put(figure, panel, label_of_base(), name, cases.at_base().median(at_rank, kProbability));
          put(figure, panel, label_of(shown), name, cases.median(at_rank, kProbability));
        }
      }
    }
    return figure;
  }

  Figure rescue() const {
    Figure figure{.name = "figure4",
                  .caption = fmt::format("Figure 4. Accuracy with no knowledge, with the gold "
                                         "paths, and with more and more noise added to them.{}",
                                         kIntervals),
                  .x_label = "Evidence, and the noise added to it",
                  .y_label = "Accuracy (%)"};
    const Conditions shown = conditions_where(is_gold_evidence);
    if (shown.empty()) return figure;
    std::vector<std::string> categories = {"none"};
    for (const Condition& one : shown)
      categories.push_back(one.has_noise() ? fmt::format("+{}×", one.amount) : "gold");
    figure.panels = {{"Questions that it had right", categories},
                     {"Questions that it had wrong", categories}};
    for (const Unit* unit : units_) {
      if (unit->conditions_where(is_gold_evidence).empty()) continue;
      figure.keys.push_back({title_of(*unit), plot::distinct_colour(figure.keys.size())});
      for (std::size_t side = 0; side < figure.panels.size(); ++side) {
        const Cases questions = gold_questions(*unit).where(
            [&](const Case& base) { return base.outcome->is_correct == (side == 0); });
        auto& series = figure.panels[side].series.emplace_back();
        series.push_back(point_at(0, questions.share(&Case::correct)));
        for (const Condition& condition : shown)
          series.push_back(
              point_at(series.size(), questions.under(condition).share(&Case::correct)));
      }
    }
    return figure;
  }

  Figure reliability() const {
    constexpr std::size_t kFewestInABin = 5;
    Figure figure{.name = "reliability",
                  .caption = fmt::format("Reliability: accuracy against the top choice's "
                                         "probability, in ten bins. A bin needs {} questions, "
                                         "and a calibrated model follows the diagonal.{}",
                                         kFewestInABin, kIntervals),
                  .x_label = "Top probability (%)",
                  .y_label = "Accuracy (%)"};
    Conditions shown = conditions_where(
        [](auto& one) { return one == make_condition("noise", 10) || one.is("gold"); });
    // The deepest retrieval of each retriever.
    for (const Condition& condition : conditions_where(&Condition::is_retrieval)) {
      if (!shown.empty() && shown.back().retriever == condition.retriever) shown.pop_back();
      shown.push_back(condition);
    }
    figure.keys = {{label_of_base(), plot::distinct_colour(0)}};
    for (const Condition& condition : shown)
      figure.keys.push_back({label_of(condition), plot::distinct_colour(figure.keys.size())});
    for (const Unit* unit : units_) {
      if (Cases(*unit).count(&Case::has_key) == 0) continue;
      Panel& panel = figure.panels.emplace_back(Panel{title_of(*unit)});
      for (std::size_t key = 0; key < figure.keys.size(); ++key) {
        auto& series = panel.series.emplace_back();
        for (const Cases& bin :
             calibration_bins(key == 0 ? Cases(*unit) : Cases(*unit, shown[key - 1]).counted())) {
          if (bin.size() < kFewestInABin) continue;
          series.emplace_back(point_at(0, bin.share(&Case::correct))).x =
              100 * bin.mean(&Case::top_probability, kProbability).value;
        }
      }
    }
    return figure;
  }

  Figure lift_parts() const {
    Figure figure{.name = "decomposition",
                  .caption = fmt::format("The mean lift of the evidence for each rank, split into "
                                         "three parts that add up to it.{}",
                                         kIntervals),
                  .marks = Marks::kBars,
                  .x_label = "The choice's rank",
                  .y_label = "Lift (points)",
                  .y_range = std::nullopt,
                  .columns = kBands.size()};
    for (const Unit* unit : units_) {
      const Conditions own = decomposable_conditions(*unit);
      const Cases questions = Cases(*unit, make_condition("empty"));
      for (std::size_t band = 0; !own.empty() && band < kBands.size(); ++band) {
        const Panel panel = band_panel(*unit, band, questions.in_band(band).size());
        for (const Condition& condition : own) {
          const LiftParts parts = split_lift(decomposable_cases(*unit, {condition}).in_band(band));
          const std::string rank = fmt::format("{}", condition.amount);
          put(figure, panel, "the instruction", rank, parts.instruction);
          put(figure, panel, "naming the answer", rank, parts.naming);
          put(figure, panel, "the knowledge beyond that", rank, parts.knowledge);
        }
      }
    }
    return figure;
  }

  Figure noise_parts() const {
    Figure figure{.name = "noise-decomposition",
                  .caption = fmt::format("The mean change in the top choice under noise, split "
                                         "into two parts that add up to it.{}",
                                         kIntervals),
                  .marks = Marks::kBars,
                  .x_label = kBandAxis,
                  .y_label = "Change (points)",
                  .y_range = std::nullopt};
    for (const Unit* unit : units_) {
      const Conditions own = decomposable_noise(*unit);
      if (own.empty()) continue;
      const Panel panel{.title = title_of(*unit), .subtitle = label_of(own.front())};
      const auto bands = band_categories(Cases(*unit, make_condition("empty")));
      for (std::size_t band = 0; band < kBands.size(); ++band) {
        const NoiseParts parts = split_noise(Cases(*unit, own.front()).in_band(band));
        put(figure, panel, "the instruction", bands[band], parts.instruction);
        put(figure, panel, "the statements beyond that", bands[band], parts.content);
      }
    }
    return figure;
  }

  std::vector<std::string> notes() const {
    std::set<std::string> found;
    for (const Unit* unit : units_) {
      if (!unit->name.shortfall.empty()) found.insert(unit->name.heading());
      for (std::string& note : reanalysis_notes(*unit)) found.insert(std::move(note));
    }
    return {found.begin(), found.end()};
  }

 private:
  Conditions conditions_where(const std::function<bool(const Condition&)>& is_wanted) const {
    return filtered(conditions_, is_wanted);
  }

  std::string title_of(const Unit& unit) const {
    return unit.name.system() + (has_one_dataset_ ? "" : " on " + unit.name.dataset_label());
  }
  std::string label_of(const Condition& condition) const {
    return labels_.condition(condition.name());
  }
  std::string label_of_base() const { return labels_.condition("base"); }

  Panel band_panel(const Unit& unit, std::size_t band, std::size_t questions) const {
    return {.title = title_of(unit),
            .subtitle = fmt::format("{} confidence ({})", kBands.at(band), questions)};
  }

  std::vector<const Unit*> units_;
  std::set<Condition> conditions_;
  Labels labels_;
  bool has_one_dataset_ = true;
};

}  // namespace

std::vector<Figure> study_figures(Units units) {
  const FigureMaker maker(units);
  const auto median_of = [](const Measure& measure) {
    return [measure](std::size_t band, const Cases& cases) {
      return point_at(band, cases.median(measure, kProbability));
    };
  };
  std::vector<Figure> figures = {
      maker.by_band({.name = "figure1",
                     .caption = "Figure 1. Acceptance of the evidence for each choice. Boxes "
                                "are quartiles, and whiskers the 5th and 95th percentiles.",
                     .marks = Marks::kBoxes,
                     .y_label = "Acceptance (%)"},
                    is_rank_evidence, box_at),
      maker.by_band(
          {.name = "figure2",
           .caption = fmt::format(
               "Figure 2. The median acceptance of each rival across the bands.{}", kIntervals),
           .y_label = "Median acceptance (%)"},
          [](auto& one) { return one.is("rival"); }, median_of(&Case::acceptance)),
      maker.noise_by_rank(),
      maker.rescue(),
      maker.by_band({.name = "lift",
                     .caption = "The median lift of the evidence for each choice.",
                     .marks = Marks::kHeat,
                     .y_label = "Median lift (points)",
                     .y_range = std::nullopt},
                    is_rank_evidence,
                    [](std::size_t band, const Cases& cases) {
                      return point_at(band, {cases.median(&Case::lift, kProbabilityChange).value});
                    }),
      maker.by_band({.name = "adoption",
                     .caption = "How often the evidence for each choice makes it the top choice.",
                     .marks = Marks::kHeat,
                     .y_label = "Adoption (%)"},
                    is_rank_evidence,
                    [](std::size_t band, const Cases& cases) {
                      return point_at(band, cases.share(&Case::adoption));
                    }),
      maker.framings(),
      maker.reliability(),
      maker.lift_parts(),
      maker.noise_parts()};
  for (Figure& figure : figures) figure.notes = maker.notes();
  return figures;
}

}  // namespace kgprobe
