#include "kscope/clustering.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>

#include "kgprobe/base/strings.h"
#include "kgprobe/kscope/answer_reading.h"

namespace kgprobe {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t kVerdictTokens = 8;
constexpr std::size_t kExtractedTokens = 128;

// Responses whose answers have the same normalised text.
struct Answer {
  std::string text;
  std::vector<Response*> responses{};
  bool is_correct = false;
};

std::vector<Reply> ask_judge(Responder& judge, const Texts& prompts, std::size_t tokens) {
  std::vector<SampleRequest> requests;
  requests.reserve(prompts.size());
  for (const std::string& prompt : prompts) {
    requests.push_back({prompt, {.temperature = 0, .max_new_tokens = tokens, .is_one_line = true}});
  }
  std::vector<Reply> replies = judge.ask(std::move(requests));
  // Read as a "no", it would pass for the probed model's own inconsistency.
  if (std::ranges::count(replies, Reply::End::kFailed, &Reply::end) > 0) {
    throw std::runtime_error(
        "a request to the judge failed; check its server, and run again to resume");
  }
  return replies;
}

// Whether each of the answers means the same as the reference. An unreadable verdict is a no.
std::vector<bool> judge_same(Responder& judge, const std::string& question,
                             const std::string& reference, const std::list<Answer>& answers) {
  Texts prompts;
  prompts.reserve(answers.size());
  for (const Answer& answer : answers) {
    prompts.push_back(
        fmt::format("Question: {}\nFirst answer: {}\nSecond answer: {}\n\nDo these two answers to "
                    "the question mean the same? Reply with yes or no.",
                    question, reference, answer.text));
  }
  std::vector<bool> verdicts;
  for (const Reply& reply : ask_judge(judge, prompts, kVerdictTokens)) {
    verdicts.push_back((normalised_answer(reply.text) + ' ').starts_with("yes "));
  }
  return verdicts;
}

// Each response's answer; empty if it has none.
Texts extract_answers(const std::vector<Response>& responses, const OpenQuestion& question,
                      Responder* judge) {
  Texts answers(responses.size());
  Texts prompts;
  std::vector<std::size_t> asked;
  for (std::size_t i = 0; i < responses.size(); ++i) {
    const std::string& text = responses[i].text;
    if (responses[i].kind != Response::Kind::kInvalid) continue;
    if (const auto tag = last_answer_tag(text); tag || question.is_short) {
      answers[i] = tag.value_or(text);
    } else if (judge != nullptr && !text.empty()) {
      prompts.push_back(
          fmt::format("Question: {}\nResponse: {}\n\nCopy out the final answer that the response "
                      "gives, and nothing else.",
                      question.question, text));
      asked.push_back(i);
    }
  }
  if (judge == nullptr) return answers;
  for (auto index = asked.begin();
       const Reply& reply : ask_judge(*judge, prompts, kExtractedTokens)) {
    answers[*index++] = reply.text;
  }
  return answers;
}

// The shortest first, and without the plain refusals.
std::list<Answer> distinct_answers(std::vector<Response>& responses, const OpenQuestion& question,
                                   Responder* judge) {
  const Texts texts = extract_answers(responses, question, judge);
  const auto is_shorter = [](const std::string& one, const std::string& other) {
    return std::pair(one.size(), one) < std::pair(other.size(), other);
  };
  std::map<std::string, Answer> by_words;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string words = normalised_answer(texts[i]);
    const bool is_correct = std::ranges::count(question.accepted, words, normalised_answer) > 0;
    if (words.empty() || (!is_correct && is_refusal(texts[i]))) continue;
    Answer& answer = by_words.try_emplace(words, Answer{.text = texts[i], .is_correct = is_correct})
                         .first->second;
    answer.text = std::min(answer.text, texts[i], is_shorter);
    answer.responses.push_back(&responses[i]);
  }
  std::list<Answer> answers;
  for (auto& entry : by_words) answers.push_back(std::move(entry.second));
  answers.sort(
      [&](const Answer& one, const Answer& other) { return is_shorter(one.text, other.text); });
  return answers;
}

// Removes those whose verdict is yes, and returns them.
std::list<Answer> take_where(std::list<Answer>& answers, const std::vector<bool>& verdicts) {
  std::list<Answer> taken;
  for (auto answer = answers.begin(); const bool verdict : verdicts) {
    const auto current = answer++;
    if (verdict) taken.splice(taken.end(), answers, current);
  }
  return taken;
}

}  // namespace

std::vector<Cluster> cluster_answers(std::vector<Response>& responses, const OpenQuestion& question,
                                     Responder* judge) {
  std::list<Answer> left = distinct_answers(responses, question, judge);
  if (judge != nullptr) {
    take_where(left,
               judge_same(*judge, question.question, "I am unable to answer this question.", left));
    for (const std::string& accepted : question.accepted) {
      const std::vector<bool> verdicts = judge_same(*judge, question.question, accepted, left);
      for (auto verdict = verdicts.begin(); Answer& answer : left) answer.is_correct |= *verdict++;
    }
  }
  std::vector<Cluster> clusters;
  while (!left.empty()) {
    std::list<Answer> members;
    members.splice(members.end(), left, left.begin());
    if (judge != nullptr) {
      members.splice(members.end(), take_where(left, judge_same(*judge, question.question,
                                                                members.front().text, left)));
    }
    for (const Answer& answer : members) {
      for (Response* response : answer.responses) {
        response->kind = Response::Kind::kValid;
        response->choice = clusters.size();
      }
    }
    clusters.push_back({members.front().text, std::ranges::any_of(members, &Answer::is_correct)});
  }
  return clusters;
}

}  // namespace kgprobe
