#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/strings.h"
#include "stats/summary.h"
#include "studies/kscope/report/regressions.h"

namespace kgprobe {
namespace {

constexpr double kBonferroni = 0.05 / 10;  // Five statuses make ten pairs.

TableSection& section_of(Table& table, const SampledUnit& unit, std::string_view note) {
  if (table.sections.empty() || table.sections.back().unit != unit.name)
    add_section(table, unit).notes.emplace_back(note);
  return table.sections.back();
}

std::size_t kept_for(Regressions regressions, Status start) {
  return std::ranges::count_if(
      regressions, [&](const Regression& one) { return one.start == start && one.is_kept(); });
}

}  // namespace

TableSection& add_pooled_section(Table& table, Regressions regressions) {
  TableSection& section =
      table.sections.emplace_back(TableSection{.unit = {"all models", "all data sets"}});
  std::set<std::string> rules;
  for (const Regression& one : regressions) {
    rules.emplace(kRuleNames.at(static_cast<std::size_t>(one.unit->test.rule)));
    if (!one.unit->name.shortfall.empty()) section.unit.shortfall = "some records are missing";
  }
  section.rule = join({rules.begin(), rules.end()}, " and ");
  section.notes.push_back(fmt::format(
      "From {}, with statuses under the rule {}.",
      counted(std::ranges::count_if(regressions, &Regression::is_kept), "kept regression"),
      section.rule));
  return section;
}

Table regressions_table(Regressions regressions) {
  Table table{.name = "regressions",
              .title = "Predicting success from the context's features (macro-F1 in %)",
              .columns = {{"from", "Without context"},
                          {"n", "N", Kind::kCount},
                          {"successes", "Successes", Kind::kCount},
                          {"inverse_strength", "C", Kind::kExactNumber},
                          {"class_weights", "Weights"},
                          {"f1", "Test F1", Kind::kExactPercent},
                          {"baseline_f1", "Baseline", Kind::kExactPercent},
                          {"p", "p", Kind::kExactNumber},
                          {"outcome", "Kept, or why not"}}};
  for (const Regression& one : regressions) {
    TableSection& section = section_of(table, *one.unit,
                                       "The baseline always predicts the majority class, and mere "
                                       "guessing usually beats it; p is the chance that "
                                       "guessing would do as well as the model.");
    const Attribution fit = one.fit.value_or(
        Attribution{.inverse_strength = NAN, .test_f1 = NAN, .baseline_f1 = NAN, .p_value = NAN});
    section.rows.push_back({label(name_of(one.start)), count(one.questions.size()),
                            count(one.successes), cell({fit.inverse_strength}),
                            label(fit.class_weights), cell({fit.test_f1}), cell({fit.baseline_f1}),
                            cell({fit.p_value}), label(one.is_kept() ? "kept" : one.left_out)});
    if (one.incomplete > 0) {
      section.notes.push_back(fmt::format("{}: left out for a null feature, {}.",
                                          capitalise(in_words(one.start)),
                                          counted(one.incomplete, "question")));
    }
    if (one.fit && one.features.size() < kFeatureNames.size()) {
      section.notes.push_back(fmt::format("{}: only {} of the features could be used.",
                                          capitalise(in_words(one.start)), one.features.size()));
    }
  }
  return table;
}

Table importances_table(Regressions regressions) {
  Table table{.name = "importances",
              .title = "Each feature's importance: its mean absolute SHAP value, in log-odds",
              .columns = {{"from", "Without context"},
                          {"kept", "Kept"},
                          {"feature", "Feature"},
                          {"rank", "Rank", Kind::kCount},
                          {"coefficient", "Coefficient", Kind::kExactNumber},
                          {"importance", "Importance", Kind::kFineNumber},
                          {"correlated_with", "Correlated with"}}};
  for (const Regression& one : regressions) {
    if (!one.fit) continue;
    const Attribution& fit = *one.fit;
    TableSection& section = section_of(
        table, *one.unit,
        "Coefficients are for standardised features. Each resample fits the model again.");
    for (std::size_t rank = 1; rank <= one.features.size(); ++rank) {
      const std::size_t i = std::ranges::find(one.ranks, rank) - one.ranks.begin();
      section.rows.push_back({label(name_of(one.start)), label(one.is_kept() ? "yes" : "no"),
                              label(kFeatureNames.at(one.features[i])), count(rank),
                              cell({fit.model.coefficients[i]}), cell(fit.importances[i]),
                              label(join(one.doubles[i], ", "))});
    }
    const std::string warning =
        "Warning: features that are correlated above 0.8 share their importance at random, so "
        "their ranks mean little.";
    const bool has_doubles =
        std::ranges::any_of(one.doubles, [](const auto& others) { return !others.empty(); });
    if (has_doubles && section.notes.back() != warning) section.notes.push_back(warning);
  }
  return table;
}

Table top_five_table(Regressions regressions) {
  Table table{.name = "top-five",
              .title = "Kept regressions that have a feature in their top five (%)",
              .columns = {{"from", "Without context"},
                          {"models", "Regressions", Kind::kCount},
                          {"feature", "Feature"},
                          {"share", "Share", Kind::kExactPercent}}};
  if (regressions.empty()) return table;
  TableSection& section = add_pooled_section(table, regressions);
  for (const Status start : kStatuses) {
    if (kept_for(regressions, start) == 0) continue;
    for (std::size_t feature = 0; const double share : top_shares(regressions, start)) {
      section.rows.push_back({label(name_of(start)), count(kept_for(regressions, start)),
                              label(kFeatureNames.at(feature++)), cell({share})});
    }
  }
  return table;
}

Table rank_correlations_table(Regressions regressions) {
  Table table{.name = "rank-correlations",
              .title = "Whether two statuses rank the features alike",
              .columns = {{"first", "Status"},
                          {"second", "Status"},
                          {"rho", "Spearman's rho", Kind::kExactNumber},
                          {"p", "p", Kind::kExactNumber},
                          {"significant", "Significant"}}};
  if (regressions.empty()) return table;
  TableSection& section = add_pooled_section(table, regressions);
  section.notes.push_back(
      fmt::format("With Bonferroni's correction for ten pairs, p must be below {}.", kBonferroni));
  for (const auto& [first, second, rho] : rank_agreements(regressions)) {
    if (kept_for(regressions, first) == 0 || kept_for(regressions, second) == 0) continue;
    const double p = correlation_p_value(rho, kFeatureNames.size());
    section.rows.push_back({label(name_of(first)), label(name_of(second)), cell({rho}), cell({p}),
                            label(p < kBonferroni ? "yes" : "no")});
  }
  return table;
}

std::string splits_csv(Regressions regressions) {
  std::string text = "model,dataset,variant,from,id,part,fold\n";
  for (const Regression& one : regressions) {
    if (!one.fit) continue;
    const UnitName& name = one.unit->name;
    for (auto question = one.questions.begin();
         const std::optional<std::size_t>& fold : one.fit->folds) {
      text += fmt::format("{},{},{},{}\n", name.csv_fields(), name_of(one.start),
                          escape_csv((*question++)->id),
                          fold ? fmt::format("train,{}", *fold) : "test,");
    }
  }
  return text;
}

}  // namespace kgprobe
