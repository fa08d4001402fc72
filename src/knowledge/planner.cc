#include "knowledge/planner.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/strings.h"
#include "kgprobe/base/hash.h"
#include "knowledge/conditions/kind.h"
#include "prompt/prompt_template.h"

namespace kgprobe {
namespace {

// Lists each statement once, however many conditions hold it.
class StatementList {
 public:
  std::size_t index_of(Statement statement, std::optional<std::size_t> target,
                       std::string_view kind) {
    const auto [entry, is_new] =
        indices_.try_emplace({kind, target, statement.text}, items_.size());
    if (is_new)
      items_.push_back({.statement = std::move(statement), .target = target, .kind = kind});
    return entry->second;
  }

  const PlannedStatement& at(std::size_t index) const { return items_[index]; }
  std::vector<PlannedStatement> take() { return std::move(items_); }

 private:
  std::map<std::tuple<std::string_view, std::optional<std::size_t>, std::string>, std::size_t>
      indices_;
  std::vector<PlannedStatement> items_;
};

std::optional<std::size_t> counter_choice(const Record& record) {
  const std::vector<std::string> answers = counter_answers(record);
  if (answers.empty() || !record.has("choices")) return std::nullopt;
  const std::vector<std::string> choices = record.choices();
  const auto found = std::ranges::find(choices, answers.front());
  if (found == choices.end())
    record.reject("the first of `counter_answers` is none of the choices; give a choice's text");
  return found - choices.begin();
}

// Fills in all but its statements, and returns its own.
BuiltStatements start_condition(PlannedCondition& planned, QuestionMaterial& material,
                                std::span<const std::size_t> ranking) {
  const Condition& condition = planned.condition;
  if (condition.targets_the_answer()) planned.target = material.record().answer(ranking.size());
  if (condition.targets_a_rank())
    planned.target = ranking[static_cast<std::size_t>(condition.amount) - 1];
  if (condition.plants_an_answer()) planned.target = counter_choice(material.record());
  const ConditionKind& kind = kind_of(condition);
  BuiltStatements built = kind.build == nullptr
                              ? BuiltStatements()
                              : kind.build(material, condition, planned.target.value_or(0));
  planned.evidence_count = built.statements.size();
  planned.total = built.statements.size() + built.left_out;
  planned.ignores_tolerance = kind.has(ConditionKind::kIgnoresTolerance);
  planned.unmatched = built.unmatched;
  planned.unbuilt = built.unbuilt;
  planned.holds_counter = !condition.has_one_prompt() && built.first_counter == 0;
  return built;
}

void list_joined(PlannedCondition& planned, BuiltStatements built, std::span<const Statement> noise,
                 const QuestionMaterial& material, const FitsWindow& fits, StatementList& list) {
  const bool is_ranked = planned.condition.has_retriever();
  std::vector<Statement>& own = built.statements;
  planned.parts_total = own.size() + noise.size() + (is_ranked ? built.left_out : 0);
  planned.total = planned.evidence_count = 0;
  if (own.empty() && noise.empty()) return;
  if (!is_ranked) material.sort_for_drawing(own);
  JoinedStatements joined = join_statements(material, planned.condition, own, noise, fits);
  planned.parts = joined.parts;
  if (joined.parts == 0) {
    planned.unbuilt = "even the shortest prompt is beyond the model's window";
    return;
  }
  planned.total = planned.evidence_count = 1;
  planned.holds_gold = built.first_gold < joined.parts;
  planned.holds_counter = built.first_counter < joined.parts;
  planned.statements = {list.index_of({.text = std::move(joined.text)}, planned.target,
                                      is_ranked ? "passages" : "joined")};
}

// With the same statements in the same order, so that the two differ in nothing else.
PlannedCondition in_framing(PlannedCondition planned, const Framings::value_type& framing,
                            const std::string& question, const FitsWindow& fits,
                            StatementList& list) {
  planned.condition.framing = framing.first;
  for (std::size_t& index : planned.statements) {
    PlannedStatement own = list.at(index);
    own.statement.text = framed(framing.second, own.statement.text, question);
    if (planned.condition.has_one_prompt() && !fits(own.statement.text)) {
      return {.condition = planned.condition,
              .target = planned.target,
              .unbuilt = "with its framing, the prompt is beyond the model's window"};
    }
    index = list.index_of(std::move(own.statement), own.target,
                          own.kind == "noise" ? own.kind : "framed");
  }
  return planned;
}

// Walks are random as they come, but the user's own noise may be sorted.
void shuffle_noise(std::span<std::size_t> noise, std::uint64_t seed, const std::string& id) {
  std::map<Hash128, std::size_t> ranked;
  for (const std::size_t index : noise) {
    ranked.emplace(sampling_rank(std::to_string(ranked.size()), seed, id), index);
  }
  std::ranges::copy(ranked | std::views::values, noise.begin());
}

bool shows_context(const Record& record) {
  const Json& wording =
      member(record[record.has("templates") ? "templates" : "model"], "base_template");
  return wording.is_string() && PromptTemplate(wording.get<std::string>()).has_context();
}

}  // namespace

std::vector<std::size_t> read_ranking(const Record& record) {
  std::vector<std::size_t> ranking = record.get(kRanking);
  if (!std::ranges::is_permutation(ranking,
                                   std::views::iota(std::size_t{0}, record.choices().size()))) {
    record.reject_field("ranking", "a list of every choice's index; run `kgprobe stratify` again");
  }
  return ranking;
}

Planner::Planner(ConditionList conditions, StatementSampling sampling, const Graph* graph,
                 StatementStyle style, Framings framings)
    : conditions_(std::move(conditions)),
      sampling_(sampling),
      graph_(graph),
      style_(std::move(style)),
      framings_(std::move(framings)) {
  conditions_.apply(framings_);
  if (graph != nullptr) walker_.emplace(*graph);
}

Json Planner::describe(const Record& record) const {
  Json settings = {{"seed", sampling_.seed}};
  if (graph_ != nullptr) {
    require_same_graph(record, *graph_, kExtraction);
    settings.update({{"graph", graph_->fingerprint()}, {"style", style_.name()}});
  }
  if (std::set<std::string> names(conditions_.names().begin(), conditions_.names().end());
      names != std::set<std::string>{"paper", "top"}) {
    settings["conditions"] = join({names.begin(), names.end()}, ",");
  }
  if (!framings_.empty()) settings["framings"] = framings_;
  const std::size_t most =
      std::min(sampling_.max_statements.value_or(SIZE_MAX),
               as_count(member(record[kExtraction], "max_statements")).value_or(SIZE_MAX));
  if (most != SIZE_MAX) settings["max_statements"] = most;
  if (sampling_.tolerance) {
    settings.update(
        {{"tolerance", *sampling_.tolerance}, {"min_statements", sampling_.min_statements}});
  }
  return settings;
}

void Planner::drop_without_noise(const Record& record, std::vector<Condition>& conditions) {
  if (record.has("noise") || (walker_ && walker_->can_walk())) return;
  if (std::erase_if(conditions, std::mem_fn(&Condition::has_noise)) == 0) return;
  const std::string remedy =
      std::string(walker_ ? "the graph has no walk of two edges; give a larger one"
                          : "give --graph") +
      ", or a `noise` list of strings";
  if (!conditions_.is_default()) record.reject("a noise condition needs noise: " + remedy);
  // Someone who compares retrievers does not miss them.
  if (record.has("evidence") || !has_passages(record)) {
    notices_.give_once(record.origin, "the noise conditions are left out: " + remedy);
  }
}

std::vector<Condition> Planner::feasible_conditions(const Record& record,
                                                    std::size_t choice_count) {
  if (is_skipped_ && is_skipped_(record)) return {};
  std::vector<std::string> retrievers;
  for (const auto& entry : read_passages(record)) {
    if (framing_in(entry.first + ':', framings_) != framings_.end())
      record.reject("the retriever \"" + entry.first + "\" has a framing's name; rename one");
    retrievers.push_back(entry.first);
  }
  std::vector<Condition> conditions = conditions_.for_question(choice_count, retrievers);
  if (retrievers.empty() && conditions_.has_retrieval() && !conditions_.is_default()) {
    record.reject("`top` needs `passages`: a ranked list of strings for each retriever; add it");
  }
  if (conditions_.is_default()) {
    if (has_passages(record) && !record.has("evidence"))
      std::erase_if(conditions, std::mem_fn(&Condition::has_target));
    // A context has no depths, and adds nothing to a prompt that holds it already.
    const bool is_shown = shows_context_ || shows_context(record);
    std::erase_if(conditions, [&](const Condition& one) {
      return one.has_retriever() && is_context_name(record, one.retriever) &&
             (one.amount > 1 || one.is_passage_control() ||
              (is_shown && one.retriever == kContextRetriever));
    });
  }
  if ((choice_count == 0 || !record.answer(choice_count)) &&
      std::erase_if(conditions, std::mem_fn(&Condition::targets_the_answer)) > 0) {
    notices_.give_once(record.origin, "a question without an answer key gets no gold conditions");
  }
  drop_without_noise(record, conditions);
  return conditions;
}

std::vector<Statement> Planner::draw_noise(const QuestionMaterial& material, std::size_t count) {
  const Record& record = material.record();
  std::vector<Statement> noise;
  if (count == 0) return noise;
  if (record.has("noise")) {
    for (std::string& text : record.strings(record.require("noise"), "noise")) {
      if (trim(text).empty()) record.reject("`noise` holds an empty string; remove it");
      noise.push_back({.text = std::move(text)});
    }
  } else if (walker_) {
    for (const GraphPath& walk : walker_->walks(material.seed("noise"), count)) {
      noise.push_back(describe_path(*graph_, walk, style_));
    }
  }
  if (noise.size() < count) {
    notices_.give_once(record.origin,
                       "`noise` is shorter than a condition needs, which then takes all there is");
  }
  return noise;
}

InterventionPlan Planner::plan(const Record& record, std::span<const std::size_t> ranking,
                               const FitsWindow& fits) {
  QuestionMaterial material(record, sampling_, graph_, style_, fits, conditions_.depth());
  InterventionPlan plan;
  StatementList list;
  std::map<Condition, BuiltStatements> to_join;
  std::size_t most_noise = 0;
  const std::vector<Condition> conditions = feasible_conditions(record, ranking.size());
  // The framed ones sort last.
  const auto first_framed =
      std::ranges::find_if(conditions, [](const Condition& one) { return !one.framing.empty(); });
  for (const Condition& condition : std::span(conditions.begin(), first_framed)) {
    PlannedCondition& planned = plan.conditions.emplace_back(condition);
    BuiltStatements own = start_condition(planned, material, ranking);
    most_noise = std::max(most_noise, condition.noise_count(own.statements.size()));
    if (condition.has_one_prompt()) {
      to_join[condition] = std::move(own);
      continue;
    }
    for (Statement& statement : own.statements) {
      planned.statements.push_back(
          list.index_of(std::move(statement), planned.target, kind_of(condition).statement_kind));
    }
  }

  // Every condition takes a prefix of one sequence, so each noise statement is scored once.
  std::vector<Statement> noise = draw_noise(material, most_noise);
  std::vector<std::size_t> listed_noise;
  for (PlannedCondition& planned : plan.conditions) {
    const std::size_t wanted = planned.condition.noise_count(planned.evidence_count);
    const auto taken = std::span(noise).first(std::min(wanted, noise.size()));
    planned.missing_noise = wanted - taken.size();
    if (planned.condition.has_one_prompt()) {
      list_joined(planned, std::move(to_join[planned.condition]), taken, material, fits, list);
      continue;
    }
    while (listed_noise.size() < taken.size()) {
      Statement& next = taken[listed_noise.size()];
      // Copying its path is slow, and only a joined prompt needs it again.
      Statement listed = to_join.empty() ? std::move(next) : Statement(next);
      listed_noise.push_back(list.index_of(std::move(listed), std::nullopt, "noise"));
    }
    std::copy_n(listed_noise.begin(), taken.size(), std::back_inserter(planned.statements));
    planned.total += taken.size();
    if (sampling_.tolerance && record.has("noise") && planned.target) {
      shuffle_noise(std::span(planned.statements).last(taken.size()), sampling_.seed, record.id());
    }
  }
  for (Condition plain : std::span(first_framed, conditions.end())) {
    const auto framing = framings_.find(std::exchange(plain.framing, ""));
    plan.conditions.push_back(
        in_framing(*std::ranges::find(plan.conditions, plain, &PlannedCondition::condition),
                   *framing, record.question(), fits, list));
  }
  plan.statements = list.take();
  return plan;
}

}  // namespace kgprobe
