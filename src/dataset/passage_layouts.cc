#include <algorithm>

#include "base/strings.h"
#include "dataset/contexts.h"
#include "dataset/known_layouts.h"
#include "dataset/row_fields.h"

namespace kgprobe {
namespace {

// From one text or a list of them, each with `marks`.
Json take_passages(Record& record, const char* column, const Json& marks = Json::object()) {
  const Json given = unpacked(take_field(record, column));
  Json passages = Json::array();
  for (const Json& item : given.is_object() ? Json::array({given}) : given) {
    const auto text = passage_text(item);
    if (!text) record.reject_field(column, "a text, or a list of passages with a `text`");
    if (!trim(*text).empty()) passages.emplace_back(Json{{"text", *text}}).update(marks);
  }
  return passages;
}

}  // namespace

void lift_hotpotqa_passages(Record& record) {
  const auto facts = titled_values(record, "supporting_facts", "sent_id");
  Json passages = Json::array();
  for (const auto& [title, sentences] : titled_values(record, "context", "sentences")) {
    const std::string text = join(record.strings(sentences, "context"), "");
    const bool is_gold = std::ranges::count(facts | std::views::keys, title) > 0;
    if (!trim(text).empty())
      passages.push_back({{"id", title}, {"title", title}, {"text", text}, {"gold", is_gold}});
  }
  record.fields.erase("context");
  record.fields["passages"] = std::move(passages);
}

void lift_flashrag_passages(Record& record) {
  lift_flashrag(record);
  if (Json reply = member(record["output"], "pred"); reply.is_string())
    record.fields.emplace("response", std::move(reply));
}

void lift_ragas_passages(Record& record) {
  const Json gold = unpacked(take_field(record, "reference_contexts"));
  Json passages = take_passages(record, "retrieved_contexts");
  const Json ids = unpacked(take_field(record, "retrieved_context_ids"));
  for (std::size_t i = 0; i < passages.size(); ++i) {
    if (ids.is_array() && ids.size() == passages.size()) passages[i]["id"] = ids[i];
    if (std::ranges::count(gold, passages[i].at("text")) > 0) passages[i]["gold"] = true;
  }
  record.fields["retrieved_contexts"] = std::move(passages);
}

// Its `answer` is what the system replied.
void lift_old_ragas_passages(Record& record) {
  rename_field(record, "answer", "response");
  if (record.has("ground_truths")) rename_field(record, "ground_truths", "answers");
}

void lift_conflictqa_passages(Record& record) {
  Json lists = {{"memory", take_passages(record, "parametric_memory")},
                {"counter", take_passages(record, "counter_memory")}};
  record.fields["passages"] = std::move(lists);
}

void lift_conflictnq_passages(Record& record) {
  Json lists = {{"real", take_passages(record, "real_passages", {{"gold", true}})},
                {"fake", take_passages(record, "fake_passages", {{"counter", true}})}};
  record.fields["passages"] = std::move(lists);
  rename_field(record, "real_short_answer", "answers");
  rename_field(record, "fake_short_answer", "counter_answers");
}

// Competition of Mechanisms. Its subject may hold the right answer, as "Toyota Camry" does.
void lift_redefinition(Record& record) {
  Json passages = take_passages(record, "prompt", {{"counter", true}});
  record.fields["passages"] = {{"redefined", std::move(passages)}};
  rename_field(record, "base_prompt", "question");
  for (const auto& [from, to] :
       {std::pair{"target_true", "answers"}, {"target_new", "counter_answers"}}) {
    const std::string text(trim(record.text(from)));
    record.fields.erase(from);
    record.fields[to] = Json::array({text});
  }
}

}  // namespace kgprobe
