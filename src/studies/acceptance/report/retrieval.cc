#include <algorithm>

#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/tables.h"

namespace kgprobe {
namespace {

std::vector<RetrievalCase> retrieval_gains(const Cases& cases) {
  return mapped(cases, [](const Case& one) {
    return RetrievalCase{one.question->slot, one.confidence(), one.gain()};
  });
}

Row cutoff_row(const Unit& unit, const Condition& condition, const Cases& cases) {
  const FittedCutoff fitted = fit_cutoff(retrieval_gains(cases), unit);
  return {label(condition.retriever),
          count(static_cast<std::size_t>(condition.amount)),
          count(cases.size()),
          cell(fitted.cutoff),
          cell(fitted.retrieved),
          cell(fitted.gain),
          cell(cases.mean(&Case::gain, kShareChange)),
          count(depth_reached(cases))};
}

TableSection& add_retrieval_section(Table& table, const Unit& unit, const Conditions& own,
                                    bool are_comparable) {
  TableSection& section = add_section(table, unit, own);
  if (are_comparable) {
    note_incomplete(section, unit, own);
  } else {
    section.notes.emplace_back(
        "These conditions share too few questions to be compared, so each has its own.");
  }
  return section;
}

}  // namespace

std::size_t depth_reached(const Cases& cases) {
  std::size_t most = 0;
  for (const Case& one : cases) most = std::max<std::size_t>(most, one.outcome->parts);
  return most;
}

std::map<std::string, Condition> deepest_retrievals(const Unit& unit) {
  const std::optional<Cases> common = retrieval_questions(unit);
  const auto depth = [&](const Condition& one) {
    return depth_reached(retrieval_cases(unit, common, one));
  };
  std::map<std::string, Condition> deepest;
  for (const Condition& condition : unit.conditions_where(&Condition::is_retrieval)) {
    Condition& known = deepest.try_emplace(condition.retriever, condition).first->second;
    if (depth(condition) > depth(known)) known = condition;
  }
  return deepest;
}

Estimate retrieval_cutoff(const Cases& cases) { return retrieval_cutoff(retrieval_gains(cases)); }

Table retrieval_table(const Unit& unit) {
  Table table{.name = "retrieval",
              .title = "Answers that each retriever helped and harmed (accuracy in %)",
              .columns = {{"retriever", "Retriever"},
                          {"k", "k", Kind::kCount},
                          {"band", "Band"},
                          {"n", "N", Kind::kCount},
                          {"helped", "Helped", Kind::kCount},
                          {"harmed", "Harmed", Kind::kCount},
                          {"base_accuracy", "Without", Kind::kPercent},
                          {"accuracy", "With", Kind::kPercent},
                          {"gain", "Gain", Kind::kPercent},
                          {"depth", "Most passages", Kind::kCount}}};
  const Conditions own = unit.conditions_where(&Condition::is_retrieval);
  if (own.empty()) return table;
  const std::optional<Cases> common = retrieval_questions(unit);
  TableSection& section = add_retrieval_section(table, unit, own, common.has_value());
  for (const Condition& condition : own) {
    const Cases keyed = retrieval_cases(unit, common, condition);
    for (std::size_t band = 0; band <= kAllBands; ++band) {
      const Cases cases = keyed.in_band(band);
      section.rows.push_back(
          {label(condition.retriever), count(static_cast<std::size_t>(condition.amount)),
           label(band_name(band)), count(cases.size()),
           count(cases.count([](auto& one) { return one.gain() > 0; })),
           count(cases.count([](auto& one) { return one.gain() < 0; })),
           cell(cases.share(&Case::correct_at_base)), cell(cases.share(&Case::correct)),
           cell(cases.mean(&Case::gain, kShareChange)), count(depth_reached(cases))});
    }
  }
  section.notes.emplace_back(
      "N is the questions with an answer key. One with no passages keeps its answer.");
  note_chance(section, Cases(unit));
  return table;
}

Table retrieval_cutoff_table(const Unit& unit) {
  Table table{.name = "retrieval-cutoff",
              .title = "The confidence above which retrieving stops paying (%)",
              .columns = {{"retriever", "Retriever"},
                          {"k", "k", Kind::kCount},
                          {"n", "N", Kind::kCount},
                          {"cutoff", "Cut-off", Kind::kPercent},
                          {"retrieved", "Questions up to it", Kind::kPercent},
                          {"gain", "Gain up to it", Kind::kPercent},
                          {"gain_always", "Gain if always", Kind::kPercent},
                          {"depth", "Most passages", Kind::kCount}}};
  const Conditions own = unit.conditions_where(&Condition::is_retrieval);
  if (own.empty()) return table;
  const std::optional<Cases> common = retrieval_questions(unit);
  TableSection& section = add_retrieval_section(table, unit, own, common.has_value());
  for (const Condition& condition : own)
    section.rows.push_back(cutoff_row(unit, condition, retrieval_cases(unit, common, condition)));
  section.notes.emplace_back(
      "Retrieving up to the cut-off gains the most accuracy on these questions: 0 means never, "
      "and 100 always. The two columns after it are held out, with the cut-off fitted on nine "
      "tenths.");
  return table;
}

}  // namespace kgprobe
