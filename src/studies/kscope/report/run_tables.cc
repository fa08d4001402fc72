#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/escape.h"
#include "base/lists.h"
#include "base/strings.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

// Valid, invalid, cut off and failed.
using EndingCounts = std::array<std::size_t, 4>;

EndingCounts endings_of(const Sampled& sampled) {
  const Counts& counts = sampled.tally.counts;
  return {std::reduce(counts.begin(), counts.end()), sampled.tally.invalid, sampled.truncated,
          sampled.failed};
}

std::string csv_fields(const Measured& measured) {
  std::string line = measured.status ? std::string(name_of(*measured.status)) : "";
  if (measured.sampled) {
    for (const std::size_t number : endings_of(*measured.sampled))
      line += fmt::format(",{}", number);
  } else {
    line += ",,,,";
  }
  for (const double value : measured.features)
    line += std::isnan(value) ? "," : fmt::format(",{}", value);
  return line;
}

}  // namespace

Table responses_table(const SampledUnit& unit) {
  Table table{.name = "responses",
              .title = "How the responses ended",
              .columns = {{"context", "Context"},
                          {"n", "Questions", Kind::kCount},
                          {"valid", "Valid", Kind::kCount},
                          {"invalid", "Invalid", Kind::kCount},
                          {"truncated", "Cut off", Kind::kCount},
                          {"failed", "Failed", Kind::kCount}}};
  TableSection& section = table.sections.emplace_back(TableSection{.unit = unit.name});
  for (const std::string& context : unit.contexts) {
    EndingCounts sums{};
    std::size_t questions = 0;
    for (const SampledQuestion& question : unit.questions) {
      const std::optional<Sampled>& sampled = question.in(context).sampled;
      if (!sampled) continue;
      std::ranges::transform(sums, endings_of(*sampled), sums.begin(), std::plus());
      ++questions;
    }
    section.rows.push_back({label(context), count(questions)});
    for (const std::size_t sum : sums) section.rows.back().push_back(count(sum));
  }
  section.notes.emplace_back(
      "An invalid response refuses, or has no answer that can be read. A failed one is lost, "
      "filtered or empty. Those cut off or failed are in no test.");
  return table;
}

Table troubles_table(const SampledUnit& unit) {
  Table table{.name = "kscope-left-out",
              .title = "What could not be measured",
              .columns = {{"context", "Context"},
                          {"what", "What"},
                          {"n", "N", Kind::kCount},
                          {"of", "Of", Kind::kCount}}};
  if (unit.troubles.empty()) return table;
  TableSection& section = table.sections.emplace_back(TableSection{.unit = unit.name});
  for (const auto& [trouble, number] : unit.troubles) {
    section.rows.push_back(
        {label(trouble.first), label(trouble.second), count(number), count(unit.questions.size())});
  }
  return table;
}

Table sampling_settings_table(const SampledUnit& unit) {
  Table table{.name = "kscope-settings",
              .title = "What was sampled",
              .columns = {{"setting", "Setting"}, {"value", "Value"}}};
  table.sections = {{unit.name, unit.setting_rows()}};
  return table;
}

std::string statuses_csv(SampledUnits units) {
  std::string text = "model,dataset,variant,id,context,status,valid,invalid,truncated,failed," +
                     join({kFeatureNames.begin(), kFeatureNames.end()}, ",") + ",rule,partial\n";
  for (const SampledUnit& unit : units) {
    for (const SampledQuestion& question : unit.questions) {
      for (const auto& [context, measured] : question.contexts) {
        text += fmt::format("{},{},{},{},{},{}\n", unit.name.csv_fields(), escape_csv(question.id),
                            escape_csv(context), csv_fields(measured),
                            name_of(unit.test.rule, kRuleNames), unit.name.shortfall);
      }
    }
  }
  return text;
}

}  // namespace kgprobe
