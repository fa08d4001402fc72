#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

// Each context but the main one, and what it is compared with.
std::vector<std::pair<std::string, std::string>> comparisons(const SampledUnit& unit) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& context : unit.contexts) {
    if (!unit.original_of(context).empty()) pairs.emplace_back(context, unit.original_of(context));
  }
  return pairs;
}

void add_gain_row(TableSection& section, const SampledUnit& unit, const std::string& context,
                  const std::string& over, std::optional<Status> start) {
  const auto success_in = [&](const std::string& one, const std::string& other) {
    return unit.mean(
        [&](const SampledQuestion& question) {
          return question.starts_as(start) && question.in(other).status ? question.succeeds(one)
                                                                        : NAN;
        },
        kShare);
  };
  const Estimate gain = unit.gain(context, over, start);
  if (start && gain.items == 0) return;
  section.rows.push_back({label(context), label(over), label(start ? name_of(*start) : "all"),
                          count(gain.items), cell(success_in(over, context)),
                          cell(success_in(context, over)), cell(gain)});
}

double is_below_one(double value) {
  if (std::isnan(value)) return NAN;
  return value < 1 ? 1 : 0;
}

}  // namespace

Table rewrites_table(const SampledUnit& unit) {
  Table table{.name = "rewrites",
              .title = "Success with another context, by the status without any (%)",
              .columns = {{"context", "Context"},
                          {"against", "Against"},
                          {"from", "Without context"},
                          {"n", "N", Kind::kCount},
                          {"before", "Before", Kind::kExactPercent},
                          {"after", "After", Kind::kExactPercent},
                          {"change", "Change", Kind::kPercent}}};
  auto pairs = comparisons(unit);
  if (pairs.empty()) return table;
  TableSection& section = add_section(table, unit);
  section.notes.emplace_back(
      "Each change is paired, over the questions that have a status in both contexts.");
  const std::string stem = unit.main_context() + '+';
  if (unit.has(stem + "aware") && unit.has(stem + "naive") && unit.has(stem + "constrained")) {
    pairs.emplace_back(stem + "aware", stem + "naive");
    pairs.emplace_back(stem + "constrained", stem + "aware");
    section.notes.emplace_back(
        "Aware against naive is the effect of seeing the question, and constrained against aware "
        "that of the constraints.");
  }
  for (const auto& [context, over] : pairs) {
    add_gain_row(section, unit, context, over, std::nullopt);
    for (const Status start : kStatuses) add_gain_row(section, unit, context, over, start);
  }
  return table;
}

Table rewrite_features_table(const SampledUnit& unit) {
  Table table{.name = "rewrite-features",
              .title = "How another context moved the features (means)",
              .columns = {{"context", "Context"},
                          {"feature", "Feature"},
                          {"n", "N", Kind::kCount},
                          {"before", "Before", Kind::kExactNumber},
                          {"after", "After", Kind::kExactNumber},
                          {"change", "Change", Kind::kFineNumber}}};
  TableSection section{.unit = unit.name};
  for (const auto& pair : comparisons(unit)) {
    for (std::size_t feature = 0; feature < kFeatureNames.size(); ++feature) {
      const auto before = [&](const SampledQuestion& one) {
        return one.in(pair.second).features[feature];
      };
      const auto after = [&](const SampledQuestion& one) {
        return one.in(pair.first).features[feature];
      };
      const Estimate change = unit.mean(
          [&](const SampledQuestion& one) { return after(one) - before(one); }, kAnyNumber);
      if (change.items == 0 || kFeatureNames.at(feature).starts_with("question")) continue;
      const double start = unit.mean(
                                   [&](const SampledQuestion& one) {
                                     return std::isnan(after(one)) ? NAN : before(one);
                                   },
                                   kAnyNumber)
                               .value;
      section.rows.push_back({label(pair.first), label(kFeatureNames.at(feature)),
                              count(change.items), cell({start}), cell({start + change.value}),
                              cell(change)});
    }
  }
  if (!section.rows.empty()) table.sections.push_back(std::move(section));
  return table;
}

Table summary_checks_table(const SampledUnit& unit) {
  Table table{.name = "summary-checks",
              .title = "Whether the summaries are shorter, and kept the question's words (%)",
              .columns = {{"context", "Context"},
                          {"n", "N", Kind::kCount},
                          {"shorter", "Shorter", Kind::kPercent},
                          {"length", "Mean length", Kind::kPercent},
                          {"words_kept", "Words kept", Kind::kPercent},
                          {"all_words_kept", "Kept them all", Kind::kPercent}}};
  TableSection section{.unit = unit.name,
                       .notes = {"The words are the question's content words that the original "
                                 "context has. A header does not count."}};
  for (const std::string& context : unit.contexts) {
    const Estimate length = unit.mean(
        [&](const SampledQuestion& one) { return one.in(context).length_ratio; }, kNonNegative);
    if (length.items == 0) continue;
    section.rows.push_back(
        {label(context), count(length.items),
         cell(unit.mean(
             [&](const SampledQuestion& one) { return is_below_one(one.in(context).length_ratio); },
             kShare)),
         cell(length),
         cell(unit.mean([&](const SampledQuestion& one) { return one.in(context).words_kept; },
                        kProbability)),
         cell(unit.mean(
             [&](const SampledQuestion& one) {
               return 1 - is_below_one(one.in(context).words_kept);
             },
             kShare))});
  }
  if (!section.rows.empty()) table.sections.push_back(std::move(section));
  return table;
}

}  // namespace kgprobe
