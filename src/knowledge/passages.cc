#include "knowledge/passages.h"

#include "dataset/contexts.h"
#include "reading/answer_reading.h"
#include "reading/answer_words.h"

namespace kgprobe {
namespace {

RankedPassage read_passage(const Record& record, const Json& item, const std::string& retriever) {
  const auto text = passage_text(item);
  if (!text || trim(*text).empty()) {
    record.reject("`passages." + retriever +
                  "` holds an item without text; give a string, or remove the item");
  }
  const Json& title = member(item, "title");
  RankedPassage passage{.id = passage_id(item), .text = *text, .line = with_title(title, *text)};
  if (title.is_string() || title.is_number())
    passage.title = title.is_string() ? title.get<std::string>() : title.dump();
  for (const char* key : {"isgold", "is_gold", "gold"}) {
    const Json& mark = member(item, key);
    if (mark.is_null()) continue;
    if (!mark.is_boolean() && !mark.is_number())
      record.reject_field("passages." + retriever + "[]." + key, "true or false");
    passage.is_marked = true;
    passage.is_gold = mark == true || (mark.is_number() && mark > 0);
  }
  // RAMDocs's.
  const Json& kind = member(item, "type");
  if (kind == "correct" || kind == "misinfo" || kind == "noise") {
    passage.is_marked = true;
    passage.is_gold = kind == "correct";
  }
  passage.states_counter = kind == "misinfo" || member(item, "counter") == true;
  passage.is_marked |= passage.states_counter;
  return passage;
}

}  // namespace

bool has_passages(const Record& record) {
  return record.has("passages") || record.has("contexts") || record.fields.contains("context");
}

bool is_context_name(const Record& record, const std::string& retriever) {
  return retriever.starts_with(kContextRetriever) && !record["passages"].contains(retriever);
}

Passages read_passages(const Record& record) {
  Passages passages;
  for (const Context& context : read_contexts(record)) {
    Ranked& one = passages[kContextRetriever + (context.name == "gold" ? "" : '-' + context.name)];
    if (context.unusable.empty()) one.push_back({.text = context.text, .line = context.text});
  }
  if (!record.has("passages")) return passages;
  const Json& given = record.require("passages");
  if (!given.is_object() || given.empty() || given.contains("") ||
      !std::ranges::all_of(given, &Json::is_array)) {
    record.reject_field("passages",
                        R"(a ranked list for each named retriever, as in {"bm25": ["…", "…"]})");
  }
  for (const auto& [retriever, list] : given.items()) {
    Ranked& ranked = passages[retriever] = {};
    for (const Json& item : list) ranked.push_back(read_passage(record, item, retriever));
  }
  return passages;
}

void find_answers(std::span<RankedPassage> passages, const Record& record) {
  std::vector<std::string> right = record.accepted_answers();
  std::vector<std::string> wrong = counter_answers(record);
  for (auto* answers : {&right, &wrong}) std::erase_if(*answers, is_yes_or_no);
  for (RankedPassage& passage : passages) {
    passage.states_answer = has_any_phrase(passage.line, right);
    passage.states_counter = passage.states_counter || has_any_phrase(passage.line, wrong);
    if (!passage.is_marked) passage.is_gold = passage.states_answer;
  }
}

std::vector<std::string> counter_answers(const Record& record) {
  if (!record.has("counter_answers")) return {};
  const Json& given = record["counter_answers"];
  return record.strings(given.is_string() ? Json::array({given}) : given, "counter_answers");
}

bool is_yes_or_no(std::string_view answer) {
  return is_among(normalised_answer(answer), "yes no true false maybe");
}

std::string joined_lines(std::span<const RankedPassage> passages) {
  return join(mapped(passages, &RankedPassage::line), "\n");
}

std::size_t most_that_fit(std::size_t most, const std::function<bool(std::size_t)>& fits) {
  if (most == 0 || fits(most)) return most;
  std::size_t fitting = 0;
  for (std::size_t too_many = most; fitting + 1 < too_many;) {
    const std::size_t middle = (fitting + too_many) / 2;
    (fits(middle) ? fitting : too_many) = middle;
  }
  return fitting;
}

}  // namespace kgprobe
