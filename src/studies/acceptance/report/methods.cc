#include <fmt/format.h>

#include "base/lists.h"
#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

std::string scoring_method(const Unit& unit) {
  const std::string reduce = unit.setting("reduce");
  const std::string scores =
      reduce.empty()
          ? ""
          : fmt::format(
                "We scored each choice by the {} of the log-probabilities of its {}{}, and "
                "took the softmax over the choices. ",
                reduce, unit.setting("target") == "letter" ? "letter's tokens" : "tokens",
                unit.setting("eos") == "true" ? " and an end-of-sequence token" : "");
  return printable(scores) + fmt::format(
                                 "Confidence is the probability of the top choice with no "
                                 "knowledge in the prompt: low below "
                                 "{}, high above {}, and mid between them.",
                                 unit.band_edges.low, unit.band_edges.high);
}

std::string evidence_method(const Unit& unit) {
  const std::size_t own = unit.count(&QuestionResult::has_own_evidence);
  if (unit.setting("graph").empty() || own == unit.size)
    return "The evidence for each choice came with the questions.";
  const PublishedData graph = published_data(unit.graph);
  return fmt::format(
      "A choice's evidence was the paths of one or two edges in {}{} between a concept of the "
      "question and one of the choice, each put into words as a statement.{}",
      graph.label.empty() ? "a knowledge graph" : printable(graph.label), cite(graph.citation),
      own == 0 ? "" : " For " + counted(own, "question") + ", it came with the question instead.");
}

std::string noise_method(const Unit& unit) {
  const std::size_t own = unit.count(&QuestionResult::has_own_noise);
  if (own == 0) return "";
  return "For " + counted(own, "question") +
         ", the random statements were from a list that came with the question.";
}

bool is_joined(const Condition& condition) { return condition.joining != Joining::kApart; }

std::string combining_method(const Unit& unit) {
  const auto is_apart = [](const Condition& one) { return !one.has_one_prompt(); };
  if (unit.conditions_where(is_apart).empty()) return "";
  return fmt::format(
      "{} statement had a prompt of its own, and we {}.",
      unit.conditions_where(is_joined).empty() ? "Each" : "Unless they were in one prompt, each",
      unit.aggregation == Aggregation::kMean
          ? "averaged the distributions over a condition's statements"
          : "combined a condition's distributions by the rule " + unit.unusual_aggregation());
}

std::string sampling_method(const Unit& unit) {
  std::string text = combining_method(unit);
  if (const std::string most = unit.setting("max_statements"); !most.empty())
    text += fmt::format(" We kept a random sample of at most {} statement{} for each choice.",
                        printable(most), most == "1" ? "" : "s");
  if (const std::string tolerance = unit.setting("tolerance"); !tolerance.empty()) {
    text += printable(fmt::format(
        " We scored a random sample of a condition's statements, at least {}, until the 95% error "
        "bound of its probabilities was below 1.96 × {}.",
        unit.setting("min_statements"), tolerance));
  }
  text += unit.skips_pathless ? " Choices with no evidence were left out."
                              : " A choice with no evidence kept its probability.";
  return std::string(trim(text));
}

std::string amounts_of(const Conditions& family) {
  return listed(mapped(family, [](const Condition& one) { return fmt::format("{}", one.amount); }));
}

std::string conditions_method(const Unit& unit) {
  std::vector<std::string> parts;
  const auto add = [&](const Conditions& family, std::string_view words) {
    if (family.empty()) return;
    parts.push_back(replace_all(words, "{}", amounts_of(family)));
    if (const std::size_t asked = unit.count_with(family.front()); asked < unit.size)
      parts.back() += " (on " + counted(asked, "question") + ')';
  };
  add(unit.conditions_where(is_rank_evidence), "evidence for the choice of rank {}");
  add(unit.family("noise"), "{} random statements");
  add(unit.family("gold"), "evidence for the right answer");
  add(unit.family("gold+noise"),
      "evidence for the right answer, with {}× as many random statements");
  add(unit.family("empty"), "the instruction with no statement");
  add(unit.family("mention"), "a choice's bare name");
  add(unit.family("detour"), "a random path to a choice");
  add(unit.family("corrupt"), "a choice's paths with their last relation negated");
  add(unit.family("near-miss"), "paths from the question that reach no choice");
  for (const Condition& one :
       unit.conditions_where([](auto& any) { return any.has_one_prompt() || any.is("echo"); }))
    parts.push_back(unit.label_of(one));
  const UnitSettings framings = unit.settings.value("framings", UnitSettings::object());
  for (const auto& entry : framings.items())
    parts.push_back("statements framed as " + entry.value().dump());
  const bool has_short_lists = std::ranges::any_of(
      unit.conditions_where(&Condition::is_retrieval), [&](const Condition& one) {
        return Cases(unit, one).count([&](const Case& any) {
          return any.outcome->parts < one.amount && !any.outcome->is_cut;
        }) > 0;
      });
  return parts.empty()
             ? ""
             : printable(
                   "The conditions were: " + join(parts, "; ") + '.' +
                   (has_short_lists ? " A question with fewer passages got all that it had." : ""));
}

}  // namespace

std::vector<std::string> method_of(const Unit& unit) {
  std::vector<std::string> sentences = {scoring_method(unit), conditions_method(unit)};
  if (std::ranges::any_of(unit.conditions,
                          [](auto& one) { return one.has_target() && !one.is_passage_control(); }))
    append(sentences, {evidence_method(unit), sampling_method(unit)});
  sentences.push_back(noise_method(unit));
  return sentences;
}

}  // namespace kgprobe
