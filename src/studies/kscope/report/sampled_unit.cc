#include "studies/kscope/report/sampled_unit.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/strings.h"
#include "report/findings.h"

namespace kgprobe {

std::string in_words(Status status) { return replace_all(name_of(status), "_", " "); }

const Measured& SampledQuestion::in(const std::string& context) const {
  static const Measured kNothing;
  const auto found = contexts.find(context);
  return found == contexts.end() ? kNothing : found->second;
}

double SampledQuestion::has(Status status, const std::string& context) const {
  const std::optional<Status> own = in(context).status;
  if (!own) return NAN;
  return *own == status ? 1 : 0;
}

bool SampledUnit::has(const std::string& context) const {
  return std::ranges::count(contexts, context) > 0;
}

std::vector<std::string> SampledUnit::given_contexts() const {
  return filtered(contexts, [](const std::string& one) { return one != kNoContext; });
}

std::vector<std::string> SampledUnit::original_contexts() const {
  return filtered(contexts, [&](const std::string& one) {
    return !is_framed(one) && !(contains(one, "+") && has(one.substr(0, one.rfind('+'))));
  });
}

bool SampledUnit::is_framed(const std::string& context) const {
  const std::size_t colon = context.find(':');
  const auto framings = settings.find("framings");
  return colon != std::string::npos && framings != settings.end() &&
         framings->contains(context.substr(0, colon)) && has(context.substr(colon + 1));
}

std::string SampledUnit::main_context() const {
  if (has("gold")) return "gold";
  const std::vector<std::string> given = given_contexts();
  return given.empty() ? "" : given.front();
}

bool SampledUnit::is_main(const std::string& context) const {
  return context == main_context() || (context != kNoContext && !has("gold") &&
                                       std::ranges::count(original_contexts(), context) > 0);
}

std::string SampledUnit::original_of(const std::string& context) const {
  if (context == main_context() || context == kNoContext) return "";
  if (is_framed(context)) return context.substr(context.find(':') + 1);
  std::string stem = context.substr(0, context.rfind('+'));
  if (stem != context && has(stem)) return stem;
  return main_context();
}

void SampledUnit::prepare(std::size_t resamples) {
  sort_and_resample(resamples);
  StatusTest tester(test);
  for (SampledQuestion& question : questions) {
    for (auto& [context, one] : question.contexts) {
      one.is_in_doubt = one.status ? one.sampled && is_in_doubt(*one.sampled, tester)
                                   : !one.sampled || one.sampled->has_key;
    }
  }
}

Estimate SampledUnit::share(Status status, const std::string& context,
                            std::optional<Status> start) const {
  return mean(
      [&](const SampledQuestion& one) {
        return one.starts_as(start) ? one.has(status, context) : NAN;
      },
      kShare);
}

std::string SampledUnit::damage_to(const std::vector<std::string>& compared) const {
  for (const std::string& context : compared) {
    const std::size_t asked = count([&](auto& one) { return one.contexts.contains(context); });
    const std::size_t doubted = count([&](auto& one) { return one.in(context).is_in_doubt; });
    if (!is_too_damaged(doubted, asked)) continue;
    return fmt::format(
        "{}, {} of {} have no status, or one that cut-off or missing responses could change",
        context == kNoContext ? "without context" : "with " + context, doubted,
        counted(asked, "question"));
  }
  return "";
}

Estimate SampledUnit::gain(const std::string& context, const std::string& over,
                           std::optional<Status> start) const {
  return mean(
      [&](const SampledQuestion& one) {
        return one.starts_as(start) ? one.succeeds(context) - one.succeeds(over) : NAN;
      },
      kShareChange);
}

TableSection& add_section(Table& table, const SampledUnit& unit) {
  TableSection& section = table.sections.emplace_back(TableSection{.unit = unit.name});
  const std::string_view rule = name_of(unit.test.rule, kRuleNames);
  section.rule = rule;
  std::string note =
      fmt::format("Statuses follow the rule {}, at alpha {}.", rule, unit.test.alpha);
  if (unit.is_scored)
    note += " The responses are drawn from scores, so they are answers without reasoning.";
  if (unit.is_inexact()) {
    const bool was_checked = unit.precision.prompts > 0 || !unit.precision.skipped.empty();
    note += was_checked ? ' ' + unit.precision_note()
                        : " The model ran in " + unit.setting("dtype") +
                              ", whose error was not measured here.";
  }
  section.notes.push_back(note);
  return section;
}

void add_status_columns(Table& table) {
  for (const Status status : kStatuses) {
    table.columns.push_back(
        {std::string(name_of(status)), capitalise(in_words(status)), Kind::kPercent});
  }
}

}  // namespace kgprobe
