#include <fmt/format.h>

#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

std::string drawing_method(const SampledUnit& unit) {
  const std::string contexts =
      listed(mapped(unit.contexts, [&](auto& one) { return unit.name.labels.context(one); }));
  if (unit.setting("samples").empty()) return "Each question was asked with " + contexts + '.';
  const std::string wordings = unit.setting("paraphrases");
  std::string text = fmt::format(
      "We drew {}{} responses to each question{} with each of these: {}. They were {} at "
      "temperature {}",
      unit.settings.contains("early_stop") ? "up to " : "", unit.setting("samples"),
      wordings == "1" ? "" : ", over " + wordings + " wordings,", contexts,
      unit.is_scored ? "drawn from the choices' probabilities" : "generated",
      unit.setting("temperature"));
  if (unit.is_scored) return text + '.';
  return text +
         fmt::format(" and top-p {}, with at most {} new tokens, and the prompt asked for {}.",
                     unit.setting("top_p"), unit.setting("max_new_tokens"),
                     unit.setting("answer_style") == "short" ? "the answer alone"
                                                             : "reasoning and then the answer");
}

std::string form_method(const SampledUnit& unit) {
  if (!unit.is_open) {
    return unit.setting("option_order") == "rotated"
               ? "The choices were shown, and rotated between responses."
               : "The choices were shown.";
  }
  const auto judge = unit.settings.value("judge", UnitSettings());
  return "No choices were shown, and answers were grouped " +
         (judge.is_string() ? "by meaning with " + short_model_name(judge) : "by their text") + '.';
}

std::string rewriting_method(const SampledUnit& unit) {
  constexpr auto kMeanings = std::to_array<std::pair<const char*, const char*>>(
      {{"credibility", "puts a note that the sources are trustworthy before the context"},
       {"naive", "is a summary written without the question"},
       {"aware", "is a summary written with the question in view"},
       {"constrained", "is a summary asked to keep every fact and the question's words"},
       {"combined", "is a constrained summary after a note that the sources are trustworthy"}});
  std::vector<std::string> parts;
  for (const auto& [name, meaning] : kMeanings) {
    const std::string ending = std::string("+") + name;
    if (std::ranges::any_of(unit.contexts, [&](auto& one) { return one.ends_with(ending); }))
      parts.push_back(unit.name.labels.of(name) + ' ' + meaning);
  }
  return parts.empty() ? "" : "Of the rewrites, " + join(parts, "; ") + '.';
}

std::string writing_method(const SampledUnit& unit) {
  const auto sentence = [](const auto& one) {
    return fmt::format("The {} were written by {}.", one.first, listed(one.second));
  };
  return join(mapped(unit.writers, sentence), " ");
}

}  // namespace

std::vector<std::string> method_of(const SampledUnit& unit) {
  return {printable(drawing_method(unit)), printable(form_method(unit)),
          printable(rewriting_method(unit)), printable(writing_method(unit)),
          fmt::format(
              "A sequence of tests (the rule {}, at alpha {}) then gave each question one of five "
              "statuses: consistent or conflicting, each correct or wrong, or absent.",
              name_of(unit.test.rule, kRuleNames), unit.test.alpha)};
}

}  // namespace kgprobe
