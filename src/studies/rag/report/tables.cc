#include "studies/rag/report/tables.h"

namespace kgprobe::rag {
namespace {

using Band = std::optional<std::size_t>;

void add_depths(TableSection& section, std::span<const Column> measured, const System& system,
                Band band) {
  for (const std::size_t k : system.retriever->depths) {
    const auto of = [&](std::string_view measure) {
      return estimate(*system.unit, *system.retriever, measure, k, band);
    };
    if (of("f1").items == 0) continue;
    Row& row = section.rows.emplace_back(Row{label(system.retriever->name), count(k)});
    if (band) row.push_back(label(kConfidenceBands.at(*band)));
    row.push_back(count(of("accuracy").items));
    for (const Column& column : measured) row.push_back(cell(of(column.key)));
  }
}

Table retrieval_table(const Unit& unit, bool by_band) {
  Table table{
      .name = by_band ? "rag-by-confidence" : "rag-retrieval",
      .title = by_band ? "What retrieval does, by the confidence of the reply without passages (%)"
                       : "What retrieval does (%)",
      .columns = {{"retriever", "Retriever"},
                  {"k", "k", Kind::kCount},
                  {"n", "N", Kind::kCount},
                  {"base_accuracy", "Without", Kind::kPercent},
                  {"accuracy", "With", Kind::kPercent},
                  {"gain", "Gain", Kind::kPercent},
                  {"helped", "Helped", Kind::kPercent},
                  {"harmed", "Harmed", Kind::kPercent},
                  {"exact_match", "Exact match", Kind::kPercent},
                  {"f1", "F1", Kind::kPercent},
                  {"recall", "Gold shown", Kind::kPercent}}};
  const std::vector<Column> measured(table.columns.begin() + 3, table.columns.end());
  if (by_band) table.columns.insert(table.columns.begin() + 2, {"band", "Third"});
  if (unit.has_choices || (by_band && !unit.has_confidence)) return table;
  TableSection& section = add_section(table, unit);
  for (const Retriever& retriever : unit.retrievers) {
    for (const Band band : by_band ? std::vector<Band>{0, 1, 2} : std::vector<Band>(1))
      add_depths(section, measured, {&unit, &retriever}, band);
  }
  section.notes.emplace_back(
      "N is the questions with a short answer key. One with no passages keeps its reply. Exact "
      "match and F1 also take long keys.");
  return table;
}

Table topic_table(const Unit& unit, Topic topic, std::string name, std::string title) {
  Table table{.name = std::move(name),
              .title = std::move(title),
              .columns = {{"retriever", "Passages"},
                          {"measure", "Measure"},
                          {"meaning", ""},
                          {"n", "N", Kind::kCount},
                          {"value", "Value", Kind::kPercent}}};
  TableSection& section = add_section(table, unit);
  for (const Retriever& retriever : unit.retrievers) {
    const bool has_depth = topic == Topic::kConflict || topic == Topic::kListening;
    for (const Measure& measure : all_measures()) {
      if (measure.topic != topic) continue;
      const Estimate value = estimate(unit, retriever, measure.name);
      if (value.items == 0) continue;
      section.rows.push_back({label(has_depth ? retriever.main() : retriever.name),
                              label(measure.name), label(measure.title), count(value.items),
                              cell(value)});
    }
  }
  return table;
}

// As top@10 does top@5, where no list is longer.
bool repeats_a_depth(const Unit& unit, const std::string& name) {
  const std::optional<Condition> condition = parse_condition(name);
  if (!condition || condition->family() != "top") return false;
  return std::ranges::any_of(unit.retrievers, [&](const Retriever& own) {
    return (condition->retriever == own.name ||
            condition->retriever == own.name + kSwappedSuffix) &&
           std::ranges::count(own.depths, static_cast<std::size_t>(condition->amount)) == 0;
  });
}

Table conditions_table(const Unit& unit) {
  Table table{.name = "rag-conditions",
              .title = "What the replies say in each condition (%)",
              .columns = {{"condition", "Condition"},
                          {"n", "N", Kind::kCount},
                          {"gold", "Right", Kind::kPercent},
                          {"counter", "Counter answer", Kind::kPercent},
                          {"abstains", "Abstains", Kind::kPercent},
                          {"dropped", "Lost passages", Kind::kCount},
                          {"cut_off", "Cut off", Kind::kCount},
                          {"missing", "Missing", Kind::kCount}}};
  TableSection& section = add_section(table, unit);
  for (const std::string& condition : unit.conditions) {
    if (repeats_a_depth(unit, condition)) continue;
    const auto count_where = [&](bool (*holds)(const ReadReply&)) {
      return count(
          unit.count([&](const Asked& one) { return holds(named(one.replies, condition)); }));
    };
    section.rows.push_back(
        {label(condition), count_where([](auto& one) { return one.says.has_value(); }),
         cell(share_saying(unit, condition, Says::kGold)),
         cell(share_saying(unit, condition, Says::kCounter)),
         unit.has_choices ? undefined() : cell(share_saying(unit, condition, Says::kAbstains)),
         count_where([](auto& one) { return one.dropped > 0; }),
         count_where([](auto& one) { return one.cut_off; }),
         count_where([](auto& one) { return !one.unmeasured.empty(); })});
  }
  section.notes.emplace_back(
      "Each condition has the questions that allow it, so compare two with `kgprobe compare`. "
      "The "
      "last three columns count replies: with passages beyond the window, stopped at "
      "--max-new-tokens, and not given.");
  return table;
}

Table systems_table(Units units) {
  Table table{.name = "rag-systems",
              .title = "Each system against the first, on the same questions (%)",
              .columns = {{"system", "System"},
                          {"against", "Against"},
                          {"measure", "Measure"},
                          {"n", "N", Kind::kCount},
                          {"difference", "Difference", Kind::kPercent}}};
  for (const auto& [first, other] : rivalries(units)) {
    if (table.sections.empty() || table.sections.back().unit != other.unit->name)
      table.sections.push_back({.unit = other.unit->name});
    for (const char* name : {"accuracy", "harmed", "followed_wrong", "ignored_right"}) {
      const Paired both = paired(first, other, measure_named(name));
      if (both.a.items == 0) continue;
      table.sections.back().rows.push_back({label(other.retriever->main()), label(name_of(first)),
                                            label(name), count(both.a.items),
                                            cell(both.difference)});
    }
  }
  return table;
}

std::set<std::string> causes_to_leave_out(const Asked& question) {
  std::set<std::string> causes;
  if (question.key == KeyLength::kLong)
    causes.insert("in no accuracy, as its key has over eight words");
  if (!question.not_swapped.empty()) causes.insert("not swapped, as " + question.not_swapped);
  for (const auto& [condition, reply] : question.replies) {
    if (!reply.unmeasured.empty()) causes.insert("a reply is missing, as " + reply.unmeasured);
  }
  for (const auto& [retriever, reliance] : question.reliance) {
    if (!reliance.is_measured)
      causes.insert("its reply to " + retriever + " could not be attributed");
    if (reliance.is_cut)
      causes.insert("attributed without " + retriever + "'s passages beyond the window");
  }
  return causes;
}

Table left_out_table(const Unit& unit) {
  Table table{.name = "rag-left-out",
              .title = "Questions that some measure leaves out",
              .columns = {{"cause", "Cause"},
                          {"questions", "Questions", Kind::kCount},
                          {"of", "Of", Kind::kCount}}};
  std::map<std::string, std::size_t> counts;
  for (const Asked& question : unit.questions) {
    for (const std::string& cause : causes_to_leave_out(question)) ++counts[cause];
  }
  if (counts.empty()) return table;
  TableSection& section = table.sections.emplace_back(unit.section());
  for (const auto& [cause, questions] : counts)
    section.rows.push_back({label(cause), count(questions), count(unit.size)});
  return table;
}

}  // namespace

TableSection& add_section(Table& table, const Unit& unit) {
  TableSection& section = table.sections.emplace_back(unit.section());
  if (unit.is_inexact() && !unit.has_choices) section.notes.push_back(unit.precision_note());
  return section;
}

std::vector<Table> result_tables(Units units) {
  std::vector<Table> tables = {
      over_units(units, retrieval_table, false),
      over_units(units, retrieval_table, true),
      over_units(units, topic_table, Topic::kConflict, "rag-conflicts",
                 "With a wrong answer in the passages (%)"),
      over_units(units, topic_table, Topic::kListening, "rag-listening",
                 "With and without the right passage (%)"),
      over_units(units, topic_table, Topic::kLayout, "rag-layout",
                 "The gold passage's place, and the noise beside it (points)"),
      over_units(units, topic_table, Topic::kReliance, "rag-reliance",
                 "What the replies rest on (%)"),
      over_units(units, policy_table),
      systems_table(units),
      over_units(units, conditions_table)};
  for (Table& table : tables)
    std::erase_if(table.sections, [](const TableSection& section) { return section.rows.empty(); });
  return tables;
}

std::vector<Table> run_tables(Units units) {
  Table settings{.name = "rag-settings",
                 .title = "The replies' settings",
                 .columns = {{"setting", "Setting"}, {"value", "Value"}}};
  for (const Unit& unit : units) {
    if (!unit.has_choices)
      settings.sections.emplace_back(unit.section()).rows = unit.setting_rows();
  }
  return {over_units(units, left_out_table), settings};
}

}  // namespace kgprobe::rag
