#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/lists.h"
#include "base/strings.h"
#include "dataset/contexts.h"
#include "dataset/known_layouts.h"
#include "dataset/row_fields.h"

namespace kgprobe {
namespace {

using Texts = std::vector<std::string>;

struct Passage {
  std::string source;
  std::string text;
  bool is_gold = false;
  bool has_answer = false;  ///< Then it is never among the unhelpful ones.
};

Json context_of(const std::vector<Passage>& passages) {
  Texts texts;
  Texts sources;
  std::set<std::string> seen;
  for (const Passage& passage : passages) {
    texts.emplace_back(trim(passage.text));
    if (!passage.source.empty() && seen.insert(passage.source).second)
      sources.push_back(passage.source);
  }
  return {{"text", join(texts, "\n")}, {"sources", sources}};
}

Json contexts_of(const std::vector<Passage>& passages, bool has_all_gold) {
  const std::vector<Passage> gold = filtered(passages, &Passage::is_gold);
  const std::vector<Passage> others =
      filtered(passages, [](const Passage& one) { return !one.is_gold && !one.has_answer; });
  Json contexts = Json::object();
  if (has_all_gold && !gold.empty()) contexts["gold"] = context_of(gold);
  if (gold.size() < passages.size()) contexts["noisy"] = context_of(passages);
  if (!others.empty()) contexts["unhelpful"] = context_of(others);
  return contexts;
}

void erase_fields(Record& record, std::initializer_list<const char*> names) {
  for (const char* name : names) record.fields.erase(name);
}

// Between spaces, in lower case and without punctuation, as DPR matches an answer.
std::string plain_words(const std::string& text) {
  const std::string lowered = lower(composed(text));
  std::string words = " ";
  for (std::size_t offset = 0; offset < lowered.size();) {
    const char32_t character = next_character(lowered, offset);
    // Chinese and Japanese have no spaces between their words.
    const bool stands_alone = character >= 0x2E80 && character < 0xAC00;
    if (stands_alone && words.back() != ' ') words += ' ';
    if (is_word_character(character)) words += to_utf8(character);
    if ((stands_alone || !is_word_character(character)) && words.back() != ' ') words += ' ';
  }
  return words.back() == ' ' ? words : words + ' ';
}

Passage read_retrieved(const Record& record, const std::string& column, const Json& item,
                       const Texts& plain_answers) {
  const auto text = passage_text(item);
  if (!text) record.reject_field(column, "a list of passages with a `text`");
  const Json& title = member(item, "title");
  Passage passage{.source = {}, .text = *text};
  if (!is_blank(title))
    passage.source = (column.ends_with("ctxs") ? "Wikipedia: " : "") + as_text(title);
  // KScope's own passages, which are marked so, show their titles only as `credibility`'s sources.
  if (!item.contains("isgold")) passage.text = with_title(title, *text);

  const Json& flag = member(item, item.contains("hasanswer") ? "hasanswer" : "has_answer");
  if (flag.is_null()) {
    passage.has_answer =
        std::ranges::any_of(plain_answers, [words = plain_words(*text)](const std::string& answer) {
          return answer != " " && contains(words, answer);
        });
  } else {
    passage.has_answer = flag == true || flag == 1;
  }
  passage.is_gold = item.contains("isgold") ? item.at("isgold") == true
                                            : column == "positive_ctxs" || passage.has_answer;
  // RAMDocs's misinformation is neither.
  if (const Json& kind = member(item, "type"); kind == "correct" || kind == "misinfo") {
    passage.is_gold = kind == "correct";
    passage.has_answer = true;
  }
  return passage;
}

// Null if the column holds something else, as `documents` may.
Json retrieved_list(const Record& record, const std::string& column, bool takes_one_text) {
  Json list = unpacked(record[column]);
  const auto has_text = [](const Json& item) { return passage_text(item).has_value(); };
  if (column == "documents")
    return list.is_array() && std::ranges::all_of(list, has_text) ? list : Json();
  if (takes_one_text && list.is_string())
    return is_blank(list) ? Json::array() : Json::array({list});
  for (Json& item : list) {
    if (column == "positive_ctxs" && item.is_object()) item["gold"] = true;
  }
  return list;
}

}  // namespace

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
       {"answer", record["final_decision"]},
       {"role", "physician"},
       {"contexts", {{"gold", {{"text", join(sections, "\n")}, {"sources", sources}}}}}});
  erase_fields(record, {"QUESTION", "CONTEXTS", "LABELS", "MESHES", "YEAR", "LONG_ANSWER",
                        "final_decision", "reasoning_required_pred", "reasoning_free_pred", "pubid",
                        "context", "long_answer"});
}

void lift_hotpotqa(Record& record) {
  std::set<std::string> gold_titles;
  for (const auto& fact : titled_values(record, "supporting_facts", "sent_id"))
    gold_titles.insert(fact.first);
  std::set<std::string> missing = gold_titles;
  std::vector<Passage> passages;
  for (const auto& [title, sentences] : titled_values(record, "context", "sentences")) {
    passages.push_back({"Wikipedia: " + title, join(record.strings(sentences, "context"), ""),
                        gold_titles.contains(title)});
    missing.erase(title);
  }
  if (record.has("_id")) record.fields["id"] = record.text("_id");
  record.fields["contexts"] = contexts_of(passages, missing.empty());
  erase_fields(record, {"_id", "supporting_facts", "context"});
}

void lift_hemonc(Record& record) {
  Texts sources;
  std::string ids = record.has("pmids") ? as_text(take_field(record, "pmids")) : "";
  std::ranges::replace_if(ids, [](char one) { return one < '0' || one > '9'; }, ' ');
  for (const std::string_view id : split(ids, ' ')) {
    if (!id.empty()) sources.push_back(fmt::format("PubMed article {}", id));
  }
  record.fields["sources"] = sources;
}

void lift_flashrag(Record& record) {
  if (!member(record["output"], "retrieval_result").is_array()) return;
  Json passages = std::move(record.fields["output"]["retrieval_result"]);
  record.fields["output"].erase("retrieval_result");
  record.fields["retrieval_result"] = std::move(passages);
}

void lift_retrieved(Record& record, const Texts& columns, bool keeps_passages) {
  const bool makes_contexts = !keeps_passages && record.has("answers") && !record.has("choices") &&
                              !record.has("contexts") && !record.has("context");
  const Texts plain_answers = makes_contexts ? mapped(record["answers"], plain_words) : Texts();
  Json ranked = Json::array();
  std::vector<Passage> passages;
  bool has_list = false;
  for (const std::string& column : columns) {
    const Json list = retrieved_list(record, column, keeps_passages);
    // An object has a list for each retriever already.
    if (column == "passages" && list.is_object()) record.fields[column] = list;
    if (!list.is_array()) continue;
    has_list = true;
    record.fields.erase(column);
    for (const Json& item : list)
      passages.push_back(read_retrieved(record, column, item, plain_answers));
    if (!makes_contexts || column == "passages")
      ranked.insert(ranked.end(), list.begin(), list.end());
  }
  if (!has_list) return;
  erase_fields(record, {"negative_ctxs", "hard_negative_ctxs", "nq_annotated_gold"});
  if (makes_contexts) record.fields["contexts"] = contexts_of(passages, true);
  if (makes_contexts && ranked.empty()) return;
  if (!record["passages"].is_object()) record.fields["passages"] = Json::object();
  record.fields["passages"]["retrieved"] = std::move(ranked);
}

}  // namespace kgprobe
