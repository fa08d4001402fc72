#include "knowledge/swap.h"
#include "stats/summary.h"
#include "studies/acceptance/fields.h"
#include "studies/rag/report/unit.h"

namespace kgprobe::rag {
namespace {

Reliance reliance_of(const Attributed& attributed) {
  if (!attributed.logprob || !attributed.base_logprob) return {};
  Reliance reliance{
      .is_measured = true,
      .is_cut = attributed.dropped > 0,
      .is_logged = attributed.logged,
      .gain = *attributed.logprob - attributed.logprob_without(),
      .sentences_relying = mean(mapped(attributed.sentences, [](const ReplySentence& one) {
        return relies(one.reliance()) ? 1.0 : 0.0;
      }))};
  if (attributed.sources.empty()) return reliance;
  const Source& top = *std::ranges::max_element(attributed.sources, {}, &Source::score);
  reliance.passages = std::min(attributed.sources.back().passage + 1, attributed.sources.size());
  if (top.score > 0) reliance.top_passage = top.passage;
  if (std::ranges::any_of(attributed.sources, &Source::gold))
    reliance.is_top_gold = top.gold && top.score > 0;
  return reliance;
}

std::optional<std::size_t> planted_choice(const ByName<ConditionScores>& conditions,
                                          std::size_t choices) {
  for (const auto& [name, scores] : conditions) {
    const auto condition = parse_condition(name);
    if (condition && condition->plants_an_answer() && scores.target.value_or(choices) < choices)
      return scores.target;
  }
  return std::nullopt;
}

ByName<ReadReply> top_choices_in(const Record& record) {
  if (is_base_unmeasured(record))
    return {{kBaseCondition, {.unmeasured = record.get(kBase).unmeasured}}};
  if (record.get(kBase).same_tokens)
    return {{kBaseCondition, {.unmeasured = "different choices become the same tokens"}}};
  const std::vector<double> base = base_distribution(record);
  const std::optional<std::size_t> gold = record.answer(base.size());
  const Twins twins = record.twins(base.size());
  const ByName<ConditionScores> conditions = record.get(kConditions);
  const std::optional<std::size_t> counter = planted_choice(conditions, base.size());
  const auto read = [&](const std::vector<double>& probs) {
    const std::size_t top = argmax(probs);
    const auto is_top = [&](std::optional<std::size_t> choice) {
      return choice == top || std::ranges::any_of(twins, [&](const auto& group) {
               return std::ranges::count(group, top) > 0 && std::ranges::count(group, choice) > 0;
             });
    };
    ReadReply reply{.logprob = std::log(probs[top]),
                    .says = Says::kOther,
                    .repeats_base = is_top(argmax(base))};
    if (is_top(counter)) reply.says = Says::kCounter;
    if (is_top(gold)) reply.says = Says::kGold;
    if (gold) reply.gold_logprob = std::log(probs[*gold]);
    if (counter) reply.counter_logprob = std::log(probs[*counter]);
    return reply;
  };
  ByName<ReadReply> replies = {{kBaseCondition, read(base)}};
  for (const auto& [name, scores] : conditions) {
    const auto condition = parse_condition(name);
    if (!condition || (!condition->is_retrieval() && !condition->is_passage_control())) continue;
    if (!scores.unbuilt.empty()) replies[name].unmeasured = scores.unbuilt;
    if (!scores.unbuilt.empty() || (scores.count == 0 && !condition->is_retrieval())) continue;
    require_distribution(record, "conditions." + name + ".probs", scores.probs, base.size());
    ReadReply& reply = replies[name] = read(scores.probs);
    reply.passages = scores.parts.value_or(0);
    reply.dropped = scores.parts_total - std::min(scores.parts_total, reply.passages);
    reply.holds_gold = scores.holds_gold;
    reply.holds_counter = scores.holds_counter;
  }
  return replies;
}

// By its settings, since some questions of a run may have none of them.
bool has_passage_controls(const Record& record) {
  if (!record.has(kConditions)) return false;
  const auto asked = decode_or_empty<std::string>(member(record[kIntervention], "conditions"));
  return record[kSwapping].contains("from") || record[kSwapping].contains("left_out") ||
         std::ranges::any_of(split(asked, ','), [](std::string_view name) {
           name = name.substr(name.rfind(':') + 1);
           return name.starts_with("gold-") || name == "no-gold" || name == "rag" ||
                  name == "swapped" || name == "echo";
         });
}

}  // namespace

bool is_answered(const Record& record) {
  return record[kAnswering].contains("name") || record[kAttributing].contains("name");
}

bool has_results(const Record& record) {
  return is_answered(record) || has_passage_controls(record);
}

Json settings_in(const Record& record) {
  return is_answered(record) ? merged_settings(record, {kAnswering.name, kAttributing.name})
                             : merged_settings(record, {kModel.name, kIntervention.name});
}

ByName<ReadReply> replies_in(const Record& record) {
  if (!is_answered(record)) return top_choices_in(record);
  if (!record.has(kAnswering)) return {};
  ByName<ReadReply> replies = record.get(kReplies);
  if (record.has(kLoggedReply)) replies[kLoggedCondition] = record.get(kLoggedReply);
  return replies;
}

std::size_t Results::add(const Record& record) {
  Unit start;
  start.settings = settings_in(record);
  if (!start.settings.value("name", UnitSettings()).is_string())
    record.reject_field("answering.name", "a string");
  start.model = start.setting("name");
  start.has_choices = !is_answered(record);
  const UnitSettings setup = without_templates(start.settings);
  Asked asked{.id = record.id(),
              .digest = digest_of(record),
              .key = record.get_if_ours(kKeyLength),
              .not_swapped = record.get_if_ours(kSwapping).left_out,
              .replies = replies_in(record),
              .worth = record.get_if_ours(kWorth)};
  if (start.has_choices && record.has("answer")) asked.key = KeyLength::kShort;
  for (auto& entry : asked.replies) entry.second.text.reset();
  if (record.has(kAttributing)) {
    for (const auto& [retriever, attributed] : record.get(kAttribution))
      asked.reliance[retriever] = reliance_of(attributed);
  }
  const std::size_t place = enter(record, std::move(start), setup, {&kRepliesCheck});
  unit(place).questions.push_back(std::move(asked));
  return place;
}

}  // namespace kgprobe::rag
