#include "studies/kscope/clustering.h"

#include <algorithm>
#include <list>
#include <map>

#include "reading/answer_reading.h"

namespace kgprobe {
namespace {

// Responses that give the same answer, as far as their words show.
struct Answer {
  std::string text;
  std::vector<Response*> responses{};
  bool is_correct = false;
};
using Answers = std::list<Answer>;

std::vector<std::optional<OpenAnswer>> read_answers(const std::vector<Response>& responses,
                                                    const OpenQuestion& question, Judge* judge) {
  std::vector<std::optional<OpenAnswer>> answers(responses.size());
  std::vector<std::string> unmarked;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < responses.size(); ++i) {
    const Response& response = responses[i];
    const bool is_cut_off = response.kind == Response::Kind::kTruncated;
    if (response.kind == Response::Kind::kFailed || (is_cut_off && !question.is_short)) continue;
    const std::optional<OpenAnswer>& answer = answers[i] =
        read_open_answer(response.text, question.accepted, question.question, is_cut_off);
    if (judge == nullptr || question.is_short || !answer || answer->is_marked) continue;
    unmarked.push_back(without_thoughts(response.text));
    places.push_back(i);
  }
  if (judge == nullptr) return answers;
  for (auto place = places.begin();
       const std::string& copied : judge->copy_answers(question.question, unmarked)) {
    if (!copied.empty())
      answers[*place] = read_open_answer(copied, question.accepted, question.question);
    ++place;
  }
  return answers;
}

// The shortest first. All that state an accepted answer are one.
Answers distinct_answers(std::vector<Response>& responses, const OpenQuestion& question,
                         Judge* judge) {
  const auto is_shorter = [](const std::string& one, const std::string& other) {
    return std::pair(one.size(), one) < std::pair(other.size(), other);
  };
  std::map<std::string, Answer> by_gist;
  for (auto next = responses.begin(); const auto& read : read_answers(responses, question, judge)) {
    Response& response = *next++;
    if (!read || (read->is_unclear && judge == nullptr)) continue;
    Answer& answer = by_gist
                         .try_emplace(read->is_correct ? "" : ' ' + read->gist,
                                      Answer{.text = read->text, .is_correct = read->is_correct})
                         .first->second;
    answer.text = std::min(answer.text, read->text, is_shorter);
    answer.responses.push_back(&response);
  }
  Answers answers;
  for (auto& entry : by_gist) answers.push_back(std::move(entry.second));
  answers.sort(
      [&](const Answer& one, const Answer& other) { return is_shorter(one.text, other.text); });
  return answers;
}

// Moves those that mean the same as the reference. False if a verdict is missing.
bool move_alike(Judge& judge, const std::string& question, const std::string& reference,
                Answers& from, Answers& to) {
  std::vector<Judge::Pair> pairs;
  for (const Answer& answer : from) pairs.push_back({question, reference, answer.text});
  for (auto answer = from.begin();
       const Judge::Verdict verdict : judge.verdicts(Judge::Task::kSameAnswer, pairs)) {
    if (!verdict) return false;
    const auto current = answer++;
    if (*verdict) to.splice(to.end(), from, current);
  }
  return true;
}

// Takes the refusals out of `left`, and moves the right answers.
bool sort_out(Judge& judge, const OpenQuestion& question, Answers& left, Answers& right) {
  Answers refusals;
  return move_alike(judge, question.question, "I am unable to answer this question.", left,
                    refusals) &&
         std::ranges::all_of(question.accepted, [&](const std::string& accepted) {
           return move_alike(judge, question.question, accepted, left, right);
         });
}

}  // namespace

std::optional<std::vector<Cluster>> cluster_answers(std::vector<Response>& responses,
                                                    const OpenQuestion& question, Judge* judge) {
  std::vector<Cluster> clusters;
  const auto add = [&](const Answers& members, bool is_correct) {
    for (const Answer& answer : members) {
      for (Response* response : answer.responses) {
        response->kind = Response::Kind::kValid;
        response->choice = clusters.size();
      }
    }
    const auto size = [](const Answer& answer) { return answer.text.size(); };
    clusters.push_back({std::ranges::min_element(members, {}, size)->text, is_correct});
  };
  Answers left = distinct_answers(responses, question, judge);
  Answers right;
  if (const auto stated = std::ranges::find(left, true, &Answer::is_correct); stated != left.end())
    right.splice(right.end(), left, stated);
  if (judge != nullptr && !sort_out(*judge, question, left, right)) return std::nullopt;
  if (!right.empty()) add(right, true);
  while (!left.empty()) {
    Answers members;
    members.splice(members.end(), left, left.begin());
    if (judge != nullptr &&
        !move_alike(*judge, question.question, members.front().text, left, members))
      return std::nullopt;
    add(members, false);
  }
  return clusters;
}

}  // namespace kgprobe
