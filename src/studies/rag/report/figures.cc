#include <fmt/format.h>

#include "studies/rag/report/tables.h"

namespace kgprobe::rag {
namespace {

using plot::Figure;
using plot::Panel;

Figure bars(std::string name, std::string caption, std::string y_label) {
  return {.name = std::move(name),
          .caption = std::move(caption),
          .marks = Figure::Marks::kBars,
          .y_label = std::move(y_label)};
}

void put_if_measured(Figure& figure, const Panel& panel, const std::string& key,
                     const std::string& category, const Estimate& value) {
  if (value.items > 0 && !std::isnan(value.value)) plot::put(figure, panel, key, category, value);
}

// Calls `draw` for each retriever of each unit that is no variant.
Figure drawn(Figure figure, Units units,
             void (*draw)(Figure&, const Panel&, const Unit&, const Retriever&)) {
  for (const Unit& unit : units) {
    if (unit.original) continue;
    for (const Retriever& retriever : unit.retrievers)
      draw(figure,
           {.title = unit.name.model_label(),
            .subtitle = unit.name.dataset_label() + ", " + unit.name.labels.of(retriever.name)},
           unit, retriever);
  }
  return figure;
}

void draw_depths(Figure& figure, const Panel& panel, const Unit& unit, const Retriever& retriever) {
  if (unit.has_choices) return;
  const auto draw = [&](const std::string& key, std::optional<std::size_t> band) {
    put_if_measured(figure, panel, key, "0", estimate(unit, retriever, "base_accuracy", {}, band));
    for (const std::size_t k : retriever.depths)
      put_if_measured(figure, panel, key, std::to_string(k),
                      estimate(unit, retriever, "accuracy", k, band));
  };
  draw("all questions", std::nullopt);
  draw("the least sure third", 0);
  draw("the surest third", 2);
}

using Bars = std::initializer_list<std::pair<const char*, const char*>>;

void draw_measures(Figure& figure, const Unit& unit, const Retriever& retriever, Bars measures) {
  for (const auto& [measure, category] : measures) {
    put_if_measured(
        figure, {.title = unit.name.model_label(), .subtitle = unit.name.dataset_label()},
        unit.name.labels.of(retriever.name), category, estimate(unit, retriever, measure));
  }
}

void draw_conflicts(Figure& figure, const Panel& /*panel*/, const Unit& unit,
                    const Retriever& retriever) {
  draw_measures(figure, unit, retriever,
                {{"followed_wrong", "questions it had right"},
                 {"followed", "all questions"},
                 {"echoed", "shown only the name"}});
}

void draw_listening(Figure& figure, const Panel& /*panel*/, const Unit& unit,
                    const Retriever& retriever) {
  draw_measures(figure, unit, retriever,
                {{"ignored_right", "ignores the gold passage"},
                 {"abstained", "abstains"},
                 {"abstained_without_gold", "abstains without the gold one"}});
}

// A place or a count that no question reaches only repeats the last.
void draw_family(Figure& figure, const Panel& panel, const Unit& unit, const Retriever& retriever,
                 std::string_view family, const char* key) {
  std::size_t most = 0;
  for (const Asked& question : unit.questions) {
    for (const auto& [name, reply] : question.replies) {
      if (name.starts_with(retriever.name + ":gold-")) most = std::max(most, reply.passages);
    }
  }
  for (const std::string& name : unit.conditions) {
    const auto condition = parse_condition(name);
    if (!condition || condition->retriever != retriever.name || condition->family() != family ||
        condition->amount >= static_cast<double>(most))
      continue;
    put_if_measured(figure, panel, key, fmt::format("{}", condition->amount),
                    share_saying(unit, name, Says::kGold));
  }
}

void draw_places(Figure& figure, const Panel& panel, const Unit& unit, const Retriever& retriever) {
  draw_family(figure, panel, unit, retriever, "gold-at", "accuracy");
  put_if_measured(figure, panel, "accuracy", "last",
                  share_saying(unit, retriever.name + ":gold-last", Says::kGold));
}

void draw_noise(Figure& figure, const Panel& panel, const Unit& unit, const Retriever& retriever) {
  if (!unit.has(retriever.name + ":gold-alone")) return;
  put_if_measured(figure, panel, "accuracy", "0",
                  share_saying(unit, retriever.name + ":gold-alone", Says::kGold));
  draw_family(figure, panel, unit, retriever, "gold-among", "accuracy");
  put_if_measured(figure, panel, "accuracy", "all",
                  share_saying(unit, retriever.name + ":gold-at@1", Says::kGold));
}

void draw_sources(Figure& figure, const Panel& panel, const Unit& unit,
                  const Retriever& retriever) {
  constexpr std::size_t kMostRanks = 10;
  const auto draw = [&](const std::string& category, const auto& holds) {
    const auto of = [&](const Asked& question) {
      const Reliance& own = named(question.reliance, retriever.name);
      if (!own.is_measured) return std::nan("");
      return holds(own.top_passage) ? 1.0 : 0.0;
    };
    put_if_measured(figure, panel, "replies", category, unit.mean(of, kShare));
  };
  std::size_t most = 0;
  for (const Asked& question : unit.questions)
    most = std::max(most, named(question.reliance, retriever.name).passages);
  for (std::size_t rank = 0; rank < std::min(most, kMostRanks); ++rank)
    draw(std::to_string(rank + 1), [&](std::optional<std::size_t> top) { return top == rank; });
  if (most > kMostRanks)
    draw("later", [&](std::optional<std::size_t> top) { return top >= kMostRanks; });
  draw("none", [](std::optional<std::size_t> top) { return !top; });
}

void draw_rules(Figure& figure, const Panel& /*panel*/, const Unit& unit,
                const Retriever& retriever) {
  const Panel panel{.title = unit.name.model_label(), .subtitle = unit.name.dataset_label()};
  for (const RetrievalRule& rule : retrieval_rules(unit)) {
    if (rule.retriever != &retriever) continue;
    if (!rule.keeps_surer)
      plot::put(figure, panel, unit.name.labels.of(retriever.name), "always",
                estimate(unit, retriever, "gain"));
    plot::put(figure, panel, unit.name.labels.of(retriever.name),
              rule.keeps_surer ? "keep the surer" : "when unsure", rule.fitted.gain);
  }
}

Figure systems_figure(Units units) {
  Figure figure = bars("figure-rag-systems",
                       "Each system's accuracy, and its two ways to go wrong.", "Questions (%)");
  figure.columns = 1;
  std::set<const Retriever*> seen;
  for (const Rivalry& rivalry : rivalries(units)) {
    for (const System& system : {rivalry.first, rivalry.other}) {
      if (!seen.insert(system.retriever).second) continue;
      for (const auto& [measure, category] : Bars{{"accuracy", "right"},
                                                  {"followed", "follows a wrong passage"},
                                                  {"ignored_right", "ignores a right one"}}) {
        put_if_measured(figure, {.title = system.unit->name.dataset_label()}, name_of(system),
                        category, if_sound(headline(system, measure)));
      }
    }
  }
  return figure;
}

}  // namespace

std::vector<Figure> figures(Units units) {
  const auto lines = [](const char* name, const char* caption, const char* x_label) {
    return Figure{.name = name, .caption = caption, .x_label = x_label, .y_label = "Accuracy (%)"};
  };
  Figure sources =
      bars("figure-rag-sources", "Which passage holds the source that a reply rests on most.",
           "Replies (%)");
  sources.x_label = "The passage's rank";
  Figure rules =
      bars("figure-rag-policy",
           "The gain in accuracy from each rule for when to retrieve, held out.", "Gain (points)");
  rules.y_range.reset();
  std::vector<Figure> all = {
      drawn(lines("figure-rag-retrieval",
                  "Accuracy by the number of passages, and by how sure the model was without them.",
                  "Passages"),
            units, draw_depths),
      drawn(
          bars("figure-rag-conflicts",
               "How often a reply gives the wrong answer that its passages state: where the model "
               "was right "
               "without them, for all questions, and with only that answer's name in their place.",
               "Gives the wrong answer (%)"),
          units, draw_conflicts),
      drawn(bars("figure-rag-listening",
                 "How often a wrong reply stays wrong with a gold passage, and how often the model "
                 "abstains, "
                 "with its passages and with the gold one removed.",
                 "Replies (%)"),
            units, draw_listening),
      drawn(lines("figure-rag-position",
                  "Accuracy by the gold passage's place among the same others.",
                  "The gold passage's place"),
            units, draw_places),
      drawn(lines("figure-rag-noise",
                  "Accuracy by the number of other passages after the gold one.", "Other passages"),
            units, draw_noise),
      drawn(sources, units, draw_sources),
      drawn(rules, units, draw_rules),
      systems_figure(units)};
  for (const Unit& unit : units) {
    if (unit.name.shortfall.empty()) continue;
    for (Figure& figure : all) figure.notes.push_back(unit.name.heading());
  }
  return all;
}

}  // namespace kgprobe::rag
