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

}  // namespace

std::vector<std::string> method_of(const SampledUnit& unit) {
  return {printable(drawing_method(unit)), printable(form_method(unit)),
          fmt::format(
              "A sequence of tests (the rule {}, at alpha {}) then gave each question one of five "
              "statuses: consistent or conflicting, each correct or wrong, or absent.",
              name_of(unit.test.rule, kRuleNames), unit.test.alpha)};
}

}  // namespace kgprobe
