#pragma once

#include "analysis/cutoff.h"
#include "analysis/explorer.h"
#include "analysis/measure_choice.h"
#include "engine/study.h"
#include "plot/figure.h"
#include "report/findings.h"
#include "studies/rag/report/measures.h"
#include "studies/rag/report/unit.h"

// The study's tables, figures and findings; docs/rag.md defines them. Each leaves out what a unit's
// records cannot support.
namespace kgprobe::rag {

TableSection& add_section(Table& table, const Unit& unit);

std::vector<Table> result_tables(Units units);
std::vector<Table> run_tables(Units units);
std::vector<plot::Figure> figures(Units units);
std::vector<Findings> findings(Units units);

void offer_measures(std::vector<MeasureOffer>& offers, const Unit& unit);
std::vector<std::string> method_of(const Unit& unit);

/// Retrieve only up to a base confidence, and then perhaps keep the base reply if that is surer.
struct RetrievalRule {
  const Retriever* retriever;
  bool keeps_surer;
  FittedCutoff fitted;
  double accuracy_on_own;
};

/// Both forms for each retriever; none without confidences, or with too few keys.
std::vector<RetrievalRule> retrieval_rules(const Unit& unit);
Table policy_table(const Unit& unit);

/// Each system beside the first on its data set. Variants are systems too.
struct Rivalry {
  System first;
  System other;
};
std::vector<Rivalry> rivalries(Units units);
/// "flan-t5 with bm25, top 5 passages"
std::string name_of(const System& system);

/// Paired differences, B less A, as in the other studies.
std::vector<Table> compare_units(const Unit& a, const Unit& b);
Table compare_parts(const Unit& unit, const std::string& a, const std::string& b);

std::unique_ptr<Analysis> analyse(const Settings& settings);
std::string explain(std::span<const Record> records, const Settings& settings);
Exporter exporter();

void explore(Explorer& explorer, const Record& record, std::size_t unit);

}  // namespace kgprobe::rag
