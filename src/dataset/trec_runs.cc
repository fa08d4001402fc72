#include "dataset/trec_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/strings.h"
#include "dataset/contexts.h"
#include "dataset/formats/rows.h"
#include "dataset/own_records.h"
#include "dataset/row_fields.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

// Nothing at the end of the file. Blank lines are passed over.
std::optional<Names> next_words(LineReader& lines) {
  while (const auto line = lines.next()) {
    const std::string spaced = replace_all(*line, "\t", " ");
    Names words;
    for (const std::string_view word : split(spaced, ' ')) {
      if (!word.empty()) words.emplace_back(word);
    }
    if (!words.empty()) return words;
  }
  return std::nullopt;
}

std::string query_id_of(const Record& row) {
  for (const char* key : {"_id", "id", "qid", "query_id", "question_id"}) {
    if (row.has(key)) return scalar_text(row, row[key], "the id");
  }
  row.reject("the question has no `_id` or `id` to find it by in the TREC run; add one");
}

}  // namespace

void TrecRuns::read_run(const std::string& file) {
  // As trec_eval, which ignores the column of ranks.
  const auto cut_to_depth = [&](std::vector<Hit>& hits) {
    std::ranges::sort(hits, std::greater(),
                      [](const Hit& hit) { return std::tie(hit.score, hit.id); });
    std::set<std::string> seen;
    std::erase_if(hits, [&](const Hit& hit) { return !seen.insert(hit.id).second; });
    hits.resize(std::min(hits.size(), depth_));
  };
  LineReader lines(file);
  std::map<std::string, Ranking> found;
  while (const auto words = next_words(lines)) {
    const auto score = words->size() == 6 ? parse_number(words->at(4)) : std::nullopt;
    if (!score) lines.reject("not a line of a TREC run; write QUERY Q0 PASSAGE RANK SCORE TAG");
    std::vector<Hit>& hits = found[words->back()][words->front()];
    hits.push_back({*score, words->at(2)});
    if (hits.size() > 2 * depth_) cut_to_depth(hits);
  }
  if (found.empty()) throw InputError(lines.name() + " holds no ranking; check the file");
  for (auto& [tag, ranking] : found) {
    for (std::vector<Hit>& hits : ranking | std::views::values) {
      cut_to_depth(hits);
      for (const Hit& hit : hits) passages_[hit.id];
    }
    // Anserini gives every run the same tag.
    const bool goes_by_file = files_.runs.size() > 1 && found.size() == 1;
    const std::string name = goes_by_file ? Path(file).stem().string() : tag;
    if (!rankings_.emplace(name, std::move(ranking)).second)
      throw InputError(fmt::format("two runs would be named {}; rename {}", name, file));
  }
}

void TrecRuns::read_corpus() {
  for (const Path& part : data_files_in(files_.corpus)) {
    const RecordStream rows = read_json_rows(std::make_unique<LineReader>(part), {});
    while (const auto row = rows->next()) {
      const std::string id = passage_id(row->fields);
      const auto text = passage_text(row->fields);
      if (id.empty() || !text) row->reject("a passage needs an `_id` and a `text`; add them");
      const auto wanted = passages_.find(id);
      if (wanted == passages_.end()) continue;
      if (!wanted->second.is_null())
        row->reject(fmt::format("the id \"{}\" is used twice; give each passage its own", id));
      // BEIR has some passages that are only a title.
      const Json& title = (*row)["title"];
      wanted->second = {
          {"id", id}, {"title", title}, {"text", trim(*text).empty() ? title : Json(*text)}};
      if (is_blank(title)) wanted->second.erase("title");
    }
  }
  for (const auto& [id, passage] : passages_) {
    if (!passage.is_null()) continue;
    throw InputError(fmt::format(
        "{} has no passage \"{}\", which a run ranks; give the corpus that was searched",
        files_.corpus, id));
  }
}

// TREC's have four columns, and BEIR's three with a header.
void TrecRuns::read_qrels() {
  LineReader lines(files_.qrels);
  for (bool is_first = true; const auto words = next_words(lines); is_first = false) {
    const auto grade = parse_number(words->back());
    if (!grade && is_first) continue;
    if (!grade || words->size() < 3 || words->size() > 4)
      lines.reject("not a line of qrels; write QUERY 0 PASSAGE GRADE");
    judged_[{words->front(), words->at(words->size() - 2)}] = *grade > 0;
  }
  const auto is_of_a_run = [&](const auto& judgement) {
    return std::ranges::any_of(
        rankings_, [&](auto& run) { return run.second.contains(judgement.first.first); });
  };
  if (std::ranges::none_of(judged_, is_of_a_run))
    throw InputError(lines.name() +
                     " judges none of the run's queries; give the qrels of the same split");
}

void TrecRuns::load() {
  if (files_.corpus.empty())
    throw InputError("`trec_run` needs the passages' texts; name their file with `corpus`");
  for (const std::string& file : files_.runs) read_run(file);
  read_corpus();
  if (!files_.qrels.empty()) read_qrels();
}

bool TrecRuns::add_passages(Record& row) const {
  const std::string query = query_id_of(row);
  Json lists = Json::object();
  bool is_ranked = false;
  for (const auto& [name, ranking] : rankings_) {
    Json& list = lists[name] = Json::array();
    const auto hits = ranking.find(query);
    if (hits == ranking.end()) continue;
    is_ranked = true;
    for (const Hit& hit : hits->second) {
      if (is_blank(passages_.at(hit.id).at("text"))) continue;
      Json& passage = list.emplace_back(passages_.at(hit.id));
      if (const auto grade = judged_.find({query, hit.id}); grade != judged_.end())
        passage["gold"] = grade->second;
    }
  }
  if (row.has("passages"))
    row.reject("the question has `passages` of its own; remove those, or leave out `trec_run`");
  if (!find_columns(names_of(row.fields), {}).has_question() && row.has("text"))
    rename_field(row, "text", "question");
  for (const char* key : {"answer", "answers"}) {
    if (Json own = member(row["metadata"], key); !own.is_null())
      row.fields.emplace(key, std::move(own));
  }
  row.fields["passages"] = std::move(lists);
  return is_ranked;
}

RecordStream TrecRuns::join(RecordStream rows) {
  return records_from([this, rows = std::move(rows), passed = std::string(),
                       has_any = false]() mutable -> std::optional<Record> {
    while (auto row = rows->next()) {
      if (is_own_record(*row)) return row;
      std::call_once(loaded_, &TrecRuns::load, this);
      if (add_passages(*row)) {
        has_any = true;
        return row;
      }
      if (passed.empty()) passed = row->origin;
    }
    if (has_any || passed.empty()) return std::nullopt;
    throw InputError(passed +
                     ": the TREC run has neither this question's id nor any later one's; "
                     "give the queries that it was made for");
  });
}

}  // namespace kgprobe
