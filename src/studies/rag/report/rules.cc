#include "studies/rag/report/tables.h"

namespace kgprobe::rag {

std::vector<RetrievalRule> retrieval_rules(const Unit& unit) {
  std::vector<RetrievalRule> rules;
  for (const Retriever& retriever : unit.retrievers) {
    for (const bool keeps_surer : {false, true}) {
      std::vector<RetrievalCase> cases;
      for (const Asked& question : unit.questions) {
        const Case one{&question, &retriever, retriever.depth};
        const double gain = measure_named("gain").of(one);
        if (std::isnan(gain + question.confidence())) continue;
        const bool keeps_base = keeps_surer && question.confidence() > one.top()->confidence();
        cases.push_back({question.slot, question.confidence(), keeps_base ? 0 : gain});
      }
      if (cases.size() < kFewestQuestions || unit.has_choices) continue;
      const FittedCutoff fitted = fit_cutoff(cases, unit);
      rules.push_back({&retriever, keeps_surer, fitted,
                       estimate(unit, retriever, "base_accuracy").value + fitted.own_gain});
    }
  }
  return rules;
}

Table policy_table(const Unit& unit) {
  Table table{
      .name = "rag-policy",
      .title = "Rules for when to retrieve, and their gain in accuracy over never retrieving (%)",
      .columns = {{"retriever", "Passages"},
                  {"rule", "Rule"},
                  {"n", "N", Kind::kCount},
                  {"cutoff", "Up to a confidence of", Kind::kPercent},
                  {"retrieved", "Retrieves for", Kind::kPercent},
                  {"gain", "Gain", Kind::kPercent}}};
  TableSection& section = add_section(table, unit);
  for (const RetrievalRule& rule : retrieval_rules(unit)) {
    const Cell passages = label(rule.retriever->main());
    if (const Estimate always = estimate(unit, *rule.retriever, "gain"); !rule.keeps_surer)
      section.rows.push_back(
          {passages, label("always"), count(always.items), undefined(), cell({1}), cell(always)});
    section.rows.push_back(
        {passages,
         label(rule.keeps_surer ? "when unsure, and keep the surer reply" : "when unsure"),
         count(rule.fitted.cutoff.items), cell(rule.fitted.cutoff), cell(rule.fitted.retrieved),
         cell(rule.fitted.gain)});
  }
  section.notes.emplace_back(
      "A confidence of 0 means never, and 100 always. The two columns after it are held out, "
      "with "
      "the rule fitted on nine tenths.");

  return table;
}

}  // namespace kgprobe::rag
