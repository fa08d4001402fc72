#include <fmt/format.h>

#include "analysis/comparison.h"
#include "studies/rag/report/tables.h"

namespace kgprobe::rag {
namespace {

Table empty_table() {
  return empty_comparison("compare-rag", "Paired differences between two systems (%)");
}

// The differences in gain and in accuracy are then one quantity.
bool has_one_base(const System& a, const System& b) {
  const Estimate change = paired(a, b, measure_named("base_accuracy")).difference;
  return a.unit->model == b.unit->model && change.value == 0 && change.spread &&
         change.spread->variance == 0;
}

void add_systems(TableSection& section, const System& a, const System& b) {
  const std::string first = a.retriever->main();
  const std::string second = b.retriever->main();
  for (const Measure& measure : all_measures()) {
    if (a.unit->has_choices &&
        (measure.topic == Topic::kRetrieval || measure.name.starts_with("abstained")))
      continue;
    Paired both = paired(a, b, measure);
    if (measure.name == "gain" && has_one_base(a, b))
      both.difference = paired(a, b, measure_named("accuracy")).difference;
    add_difference(section, first == second ? first : fmt::format("{} vs {}", first, second),
                   measure.name, both);
  }
  for (const System& side : {a, b}) {
    const std::string damage = side.unit->damage_to({kBaseCondition, side.retriever->main()});
    if (!damage.empty()) place_of(section.notes, "On one side, " + damage + '.');
  }
}

void add_conditions(TableSection& section, const Unit& a, const std::string& in_a, const Unit& b,
                    const std::string& in_b) {
  constexpr auto kNames = std::to_array<const char*>({"accuracy", "followed", "abstained"});
  const auto plants_one = [](const Unit& unit, const std::string& condition) {
    return unit.count([&](const Asked& one) {
      return one.reply(condition) != nullptr && one.reply(condition)->holds_counter;
    }) > 0;
  };
  for (const Says what : {Says::kGold, Says::kCounter, Says::kAbstains}) {
    if (what == Says::kCounter && !plants_one(a, in_a) && !plants_one(b, in_b)) continue;
    const auto in = [what](const std::string& condition) {
      return [&condition, what](const Asked& one) { return says(one, condition, what); };
    };
    add_difference(section, in_a == in_b ? in_a : "all", kNames.at(static_cast<std::size_t>(what)),
                   paired(a, in(in_a), b, in(in_b), kShare));
  }
}

const Retriever* retriever_named(const Unit& unit, const std::string& name) {
  const auto found = std::ranges::find(unit.retrievers, name, &Retriever::name);
  return found == unit.retrievers.end() ? nullptr : &*found;
}

}  // namespace

std::string name_of(const System& system) {
  const UnitName& name = system.unit->name;
  return fmt::format("{}{} with {}", name.model_label(),
                     name.variant.empty() ? "" : " (" + name.labels.of(name.variant) + ')',
                     name.labels.condition(system.retriever->main()));
}

std::vector<Rivalry> rivalries(Units units) {
  std::map<std::string, System> firsts;
  std::vector<Rivalry> found;
  for (const Unit& unit : units) {
    for (const Retriever& retriever : unit.retrievers) {
      if (unit.has_choices || retriever.depth == 0) continue;
      const auto [first, is_new] = firsts.try_emplace(unit.name.dataset, System{&unit, &retriever});
      if (!is_new) found.push_back({first->second, {&unit, &retriever}});
    }
  }
  return found;
}

std::vector<Table> compare_units(const Unit& a, const Unit& b) {
  Table table = empty_table();
  TableSection& section = table.sections.emplace_back(paired_section(a, b));
  // Two runs with one retriever each may well be there to compare those.
  const bool has_one_each = a.retrievers.size() == 1 && b.retrievers.size() == 1;
  for (const Retriever& own : a.retrievers) {
    if (const Retriever* other = has_one_each ? b.retrievers.data() : retriever_named(b, own.name))
      add_systems(section, {&a, &own}, {&b, other});
  }
  if (section.rows.empty()) add_conditions(section, a, kBaseCondition, b, kBaseCondition);
  return {table};
}

Table compare_parts(const Unit& unit, const std::string& a, const std::string& b) {
  Table table = empty_table();
  TableSection section{.unit = unit.name, .notes = {fmt::format("A is {}, and B is {}.", a, b)}};
  const Retriever* first = retriever_named(unit, a);
  const Retriever* second = retriever_named(unit, b);
  if (first != nullptr && second != nullptr) add_systems(section, {&unit, first}, {&unit, second});
  if (unit.has(a) && unit.has(b)) add_conditions(section, unit, a, unit, b);
  if (!section.rows.empty()) table.sections.push_back(std::move(section));
  return table;
}

}  // namespace kgprobe::rag
