#include "dataset/context_layouts.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

using Texts = std::vector<std::string>;

struct Passage {
  std::string title;
  std::string text;
  bool is_gold = false;
};

Json context_of(const std::vector<Passage>& passages) {
  Texts texts;
  Texts sources;
  for (const Passage& passage : passages) {
    texts.emplace_back(trim(passage.text));
    const std::string source = "Wikipedia: " + passage.title;
    if (!passage.title.empty() && std::ranges::count(sources, source) == 0)
      sources.push_back(source);
  }
  return {{"text", join(texts, "\n")}, {"sources", sources}};
}

Json contexts_of(const std::vector<Passage>& passages, bool has_all_gold) {
  std::vector<Passage> gold;
  std::vector<Passage> others;
  for (const Passage& passage : passages) (passage.is_gold ? gold : others).push_back(passage);
  Json contexts = Json::object();
  if (has_all_gold && !gold.empty()) contexts["gold"] = context_of(gold);
  if (others.empty()) return contexts;
  contexts["noisy"] = context_of(passages);
  contexts["unhelpful"] = context_of(others);
  return contexts;
}

void erase_fields(Record& record, std::initializer_list<const char*> names) {
  for (const char* name : names) record.fields.erase(name);
}

std::string as_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

// Its own file, or Hugging Face's. The long answer is the abstract's conclusion, and is left out.
void lift_pubmedqa(Record& record) {
  const bool is_original = record.has("QUESTION");
  const Texts sections = is_original ? record.strings(record.require("CONTEXTS"), "CONTEXTS")
                                     : record.strings(member(record.require("context"), "contexts"),
                                                      "context.contexts");
  if (record.has("pubid")) record.fields["id"] = as_text(record.fields.at("pubid"));
  Texts sources;
  if (record.has("id")) {
    const std::string year =
        record.has("YEAR") ? fmt::format(" ({})", as_text(record.fields.at("YEAR"))) : "";
    sources.push_back("PubMed article " + as_text(record.fields.at("id")) + year);
  }
  record.fields.update(
      {{"question", record.text(is_original ? "QUESTION" : "question")},
       {"choices", {"yes", "no", "maybe"}},
       {"answer", member(record.fields, "final_decision")},
       {"role", "physician"},
       {"contexts", {{"gold", {{"text", join(sections, "\n")}, {"sources", sources}}}}}});
  erase_fields(record, {"QUESTION", "CONTEXTS", "LABELS", "MESHES", "YEAR", "LONG_ANSWER",
                        "final_decision", "reasoning_required_pred", "reasoning_free_pred", "pubid",
                        "context", "long_answer"});
}

// Its own file has [title, value] pairs, and Hugging Face's a list of titles and one of values.
std::vector<std::pair<std::string, Json>> titled_values(const Record& record, const char* field,
                                                        const char* values) {
  const Json& given = record.require(field);
  const Json& titles = given.is_object() ? member(given, "title") : given;
  std::vector<std::pair<std::string, Json>> pairs;
  try {
    for (std::size_t i = 0; i < titles.size(); ++i) {
      pairs.emplace_back(given.is_object() ? titles.at(i) : given.at(i).at(0),
                         given.is_object() ? given.at(values).at(i) : given.at(i).at(1));
    }
  } catch (const Json::exception&) {
    record.reject_field(field, "a list of pairs that start with a title, as in HotpotQA");
  }
  return pairs;
}

void lift_hotpotqa(Record& record) {
  std::set<std::string> gold_titles;
  for (const auto& fact : titled_values(record, "supporting_facts", "sent_id"))
    gold_titles.insert(fact.first);
  std::set<std::string> missing = gold_titles;
  std::vector<Passage> passages;
  for (const auto& [title, sentences] : titled_values(record, "context", "sentences")) {
    passages.push_back(
        {title, join(record.strings(sentences, "context"), ""), gold_titles.contains(title)});
    missing.erase(title);
  }
  if (record.has("_id")) record.fields["id"] = record.text("_id");
  record.fields["contexts"] = contexts_of(passages, missing.empty());
  erase_fields(record, {"_id", "supporting_facts", "context"});
}

// With retrieved passages, as DPR and "Lost in the Middle" publish it.
void lift_natural_questions(Record& record) {
  std::vector<Passage> passages;
  for (const std::string_view field : {"positive_ctxs", "ctxs"}) {
    for (const Json& passage : member(record.fields, field)) {
      if (!member(passage, "text").is_string())
        record.reject_field(field, "a list of passages with a `text`");
      const Json& title = member(passage, "title");
      const bool is_gold = passage.contains("isgold")
                               ? passage.at("isgold") == true
                               : field != "ctxs" || member(passage, "has_answer") == true;
      passages.push_back({title.is_null() ? "" : as_text(title), passage.at("text"), is_gold});
    }
  }
  record.fields["contexts"] = contexts_of(passages, true);
  erase_fields(record, {"ctxs", "positive_ctxs", "negative_ctxs", "hard_negative_ctxs",
                        "nq_annotated_gold"});
}

void lift_hemonc(Record& record) {
  Texts sources;
  std::string ids = record.has("pmids") ? as_text(record.fields.at("pmids")) : "";
  std::ranges::replace_if(ids, [](char one) { return one < '0' || one > '9'; }, ' ');
  for (const std::string_view id : split(ids, ' ')) {
    if (!id.empty()) sources.push_back(fmt::format("PubMed article {}", id));
  }
  const std::string text = record.has("context") ? record.text("context") : "";
  record.fields.update(
      {{"role", "physician"}, {"contexts", {{"gold", {{"text", text}, {"sources", sources}}}}}});
  erase_fields(record, {"pmids", "context"});
}

}  // namespace

void lift_contexts(Record& record) {
  if (record.has("contexts") || record.has("of")) return;
  if (record.has("CONTEXTS") || (record.has("pubid") && record.has("context"))) {
    lift_pubmedqa(record);
  } else if (record.has("supporting_facts") && record.has("context")) {
    lift_hotpotqa(record);
  } else if (record.has("answers") && (record.has("ctxs") || record.has("positive_ctxs"))) {
    lift_natural_questions(record);
  } else if (record.fields.contains("pmids") && record.has("paraphrases")) {
    lift_hemonc(record);
  }
}

}  // namespace kgprobe
