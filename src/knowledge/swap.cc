#include "knowledge/swap.h"

#include <ranges>

#include "kgprobe/base/hash.h"
#include "knowledge/condition.h"
#include "knowledge/passages.h"
#include "reading/answer_reading.h"

namespace kgprobe {
namespace {

constexpr const char* kGiven = "counter_answers";

struct Source {
  std::string name;
  WrongAnswers answers;
};

void undo_swap(Record& record) {
  const Swapping earlier = record.get_if_ours(kSwapping);
  if (earlier.from.empty()) return;
  if (earlier.from != kGiven) record.fields.erase("counter_answers");
  Json& lists = record.fields["passages"];
  if (!lists.is_object()) return;
  for (auto list = lists.begin(); list != lists.end();)
    list = list.key().ends_with(kSwappedSuffix) ? lists.erase(list) : std::next(list);
  if (lists.empty()) record.fields.erase("passages");
}

class Swapper {
 public:
  explicit Swapper(const Record& record)
      : record_(&record),
        answers_(record.accepted_answers()),
        mentions_(answers_, record.question()),
        lists_(read_passages(record)) {
    for (Ranked& ranked : lists_ | std::views::values) find_answers(ranked, record);
    has_own_conflict_ = std::erase_if(lists_, [](const auto& list) {
                          return list.first.ends_with(kSwappedSuffix) ||
                                 std::ranges::any_of(list.second, &RankedPassage::states_counter);
                        }) > 0;
    std::erase_if(lists_, [](const auto& list) {
      return std::ranges::none_of(list.second, &RankedPassage::states_answer);
    });
    for (const Ranked& ranked : lists_ | std::views::values)
      all_text_ += joined_lines(ranked) + '\n';
  }

  // Empty if there is none.
  std::string obstacle() const {
    if (answers_.empty()) return "it has no answer key";
    if (std::ranges::any_of(answers_, is_yes_or_no)) return "its answer is a yes or a no";
    if (lists_.empty())
      return has_own_conflict_ ? "its passages state a counter answer already"
                               : "no passage states its answer";
    if (has_any_phrase(record_->question(), answers_)) return "the question names its answer";
    // "C++" would leave its signs behind.
    const auto has_signs = [](const std::string& one) {
      return one.find_first_of("+#") != std::string::npos;
    };
    return mentions_.has_distinctive_words() && std::ranges::none_of(answers_, has_signs)
               ? ""
               : "its answer is not told by its words";
  }

  // The first that has any is used.
  std::vector<Source> sources(const AnswerPool& pool, const Graph* graph, Random& random) const {
    const auto as_wrong = [](const std::string& text) { return WrongAnswer{text}; };
    if (const auto given = counter_answers(*record_); !given.empty())
      return {{kGiven, {as_wrong(given.front())}}};
    if (record_->has("choices")) {
      std::vector<std::string> choices = record_->choices();
      std::ranges::sort(choices);  // As in each of its rotations.
      random.shuffle(choices);
      return {{"choices", mapped(choices, as_wrong)}};
    }
    const std::vector<std::string> stated =
        filtered(answers_, [&](auto& answer) { return has_phrase(all_text_, answer); });
    for (const std::string& answer : stated) {
      if (WrongAnswers near = nearby_numbers(answer, mentions_, random); !near.empty())
        return {{"number", std::move(near)}};
    }
    // "Raymond Unwin" shows the kind better than "planner Raymond Unwin".
    const std::string answer =
        stated.empty() ? answers_.front() : std::ranges::min(stated, {}, &std::string::size);
    if (has_number(answer)) return {};
    return {{"graph", graph == nullptr ? WrongAnswers() : graph_siblings(answer, *graph, random)},
            {"questions", pool.like(answer, record_->question(), random)}};
  }

  bool may_plant(const WrongAnswer& wrong) const {
    return !mentions_.remain_in(wrong.text) && !has_phrase(record_->question(), wrong.text) &&
           !has_phrase(all_text_, wrong.text);
  }

  // Leaves out a list that would keep a word of the answer.
  Json swapped_lists(const WrongAnswer& wrong) const {
    Json swapped = Json::object();
    for (const auto& [retriever, ranked] : lists_) {
      const Json list = mapped(ranked, [&](auto& passage) { return swap_passage(passage, wrong); });
      const bool is_clean = std::ranges::none_of(list, [&](const Json& passage) {
        return mentions_.remain_in(passage.value("title", "") + '\n' + passage.value("text", ""));
      });
      if (is_clean) swapped[retriever + kSwappedSuffix] = list;
    }
    return swapped;
  }

 private:
  Json swap_passage(const RankedPassage& passage, const WrongAnswer& wrong) const {
    Json swapped = {{"text", mentions_.replaced(passage.text, wrong)}, {"gold", false}};
    if (!passage.title.empty()) swapped["title"] = mentions_.replaced(passage.title, wrong);
    if (passage.states_answer) swapped["counter"] = true;
    return swapped;
  }

  const Record* record_;
  std::vector<std::string> answers_;
  AnswerMentions mentions_;
  Passages lists_;  // Only those that are to be swapped.
  bool has_own_conflict_ = false;
  std::string all_text_;
};

Swapping add_swapped(Record& record, const AnswerPool& pool, const Graph* graph, Random random) {
  const Swapper swapper(record);
  if (std::string obstacle = swapper.obstacle(); !obstacle.empty())
    return {.left_out = std::move(obstacle)};
  for (const Source& source : swapper.sources(pool, graph, random)) {
    const auto wrong =
        std::ranges::find_if(source.answers, [&](auto& one) { return swapper.may_plant(one); });
    if (wrong == source.answers.end()) continue;
    const Json lists = swapper.swapped_lists(*wrong);
    if (lists.empty()) return {.left_out = "a word of its answer would remain"};
    record.fields["passages"].update(lists);
    if (source.name != kGiven) record.fields["counter_answers"] = Json::array({wrong->text});
    return {.from = source.name};
  }
  return {.left_out = "no wrong answer of its kind was found"};
}

}  // namespace

void swap_answer(Record& record, const AnswerPool& pool, const Graph* graph, std::uint64_t seed) {
  undo_swap(record);
  const Random random(Hasher().add(seed).add(record.id()).add("swap").finish().low);
  record.set(kSwapping, add_swapped(record, pool, graph, random));
}

}  // namespace kgprobe
