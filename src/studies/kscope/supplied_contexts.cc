#include <algorithm>

#include "base/lists.h"
#include "base/strings.h"
#include "studies/kscope/question.h"
#include "studies/kscope/stages.h"

namespace kgprobe {
namespace {

bool was_supplied(const Json& context) { return member(context, "supplied") == true; }

class ContextSupplier {
 public:
  ContextSupplier(std::vector<std::string> names, const Run& run)
      : names_(std::move(names)), run_(&run) {}

  void operator()(Record& record) {
    const Json before = contexts_by_name(record);
    Json contexts = before;
    for (const std::string& name :
         with_framings(names_.empty() ? usual_names(record, before) : names_, framings())) {
      if (before.contains(name) && !was_supplied(before.at(name))) continue;
      const std::optional<Context> made = supply(record, before, name);
      if (!made || (names_.empty() && !made->unusable.empty())) continue;
      contexts[name] = {
          made->unusable.empty() ? Json{"text", made->text} : Json{"failed", made->unusable},
          {"supplied", true}};
    }
    if (contexts == before) return;
    // Not by `set`, since the rewrites still hold.
    record.fields["contexts"] = std::move(contexts);
    for (const char* outdated : {"features", "feature_models"}) record.fields.erase(outdated);
  }

 private:
  const Framings& framings() const { return run_->settings().framings; }

  std::vector<std::string> usual_names(const Record& record, const Json& contexts) const {
    std::vector<std::string> names;
    for (const auto& [name, context] : contexts.items()) {
      if (!was_supplied(context) && !context.contains("failed")) names.push_back(name);
    }
    if (record.has("passages")) read_passages(record);
    for (const auto& entry : record["passages"].items()) {
      if (framing_in(entry.key() + ':', framings()) != framings().end())
        record.reject("the retriever \"" + entry.key() + "\" has a framing's name; rename one");
      names.push_back(entry.key() + ":top@5");
    }
    if (names.empty() && record.has("evidence") && record.has("answer"))
      names.emplace_back("joined:gold");
    return names;
  }

  // Nothing if the name is neither its own context's nor a condition's.
  std::optional<Context> supply(const Record& record, const Json& contexts,
                                const std::string& name) {
    if (contexts.contains(name) && !was_supplied(contexts.at(name)))
      return choose_contexts(record, {name}).at(0);
    if (const auto framing = framing_in(name, framings()); framing != framings().end()) {
      std::optional<Context> plain = supply(record, contexts, without_framing(name, framings()));
      if (plain) plain->text = framed(framing->second, plain->text, record.question());
      return plain;
    }
    const std::optional<Condition> condition = condition_for_context(name);
    return condition ? std::optional(joined_knowledge(record, *condition)) : std::nullopt;
  }

  Context joined_knowledge(const Record& record, const Condition& condition) {
    auto planner = planners_.find(condition);
    if (planner == planners_.end())
      planner =
          planners_.emplace(condition, run_->planner(ConditionList({condition.name()}))).first;
    std::vector<std::size_t> ranking = rotated_order(record["choices"].size(), 0);
    if (condition.targets_a_rank()) {
      if (record.has("ranking") || run_->mode() != Run::Mode::kPreview) {
        ranking = read_ranking(record);
      } else if (run_->preview().prints()) {
        return {.name = "", .unusable = "its rank is not known until the base scores are cached"};
      } else {
        run_->preview().note_stand_in();  // The choices' own order.
      }
    }
    const InterventionPlan plan =
        planner->second.plan(record, ranking, [](const std::string&) { return true; });
    if (plan.statements.empty()) return {.name = "", .unusable = "the question has nothing for it"};
    return {.name = "", .text = plan.statements.front().statement.text};
  }

  std::vector<std::string> names_;
  const Run* run_;
  std::map<Condition, Planner> planners_;
};

}  // namespace

std::string without_framing(const std::string& name, const Framings& framings) {
  return framing_in(name, framings) == framings.end() ? name : name.substr(name.find(':') + 1);
}

std::vector<std::string> with_framings(std::vector<std::string> names, const Framings& framings) {
  const std::vector<std::string> given = names;
  Framings unused = framings;
  for (const std::string& name : given) {
    place_of(names, without_framing(name, framings));
    if (const auto own = framing_in(name, framings); own != framings.end())
      unused.erase(own->first);
  }
  for (const auto& [framing, text] : unused) {
    for (const std::string& name : given) {
      if (name != kNoContext && !contains(name, "+"))
        place_of(names, framing + ':' + without_framing(name, framings));
    }
  }
  return names;
}

std::optional<Condition> condition_for_context(const std::string& name) {
  std::optional<Condition> condition = parse_condition(name);
  return condition && condition->has_one_prompt() && condition->framing.empty() ? condition
                                                                                : std::nullopt;
}

RecordStream supply_contexts(RecordStream records, std::vector<std::string> names, const Run& run) {
  return transform_records(std::move(records), ContextSupplier(std::move(names), run));
}

}  // namespace kgprobe
