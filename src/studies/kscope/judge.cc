#include "studies/kscope/judge.h"

#include <fmt/format.h>

#include <array>

#include "base/lists.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "reading/answer_reading.h"
#include "studies/kscope/writer.h"

namespace kgprobe {
namespace {

constexpr std::size_t kVerdictTokens = 8;
constexpr std::size_t kCopiedTokens = 128;

struct TrialPair {
  const char* question;
  const char* first;
  const char* second;
  bool is_yes;
};

// Easy for a reader, and each a trap for a model that goes by shared words.
constexpr auto kAnswerTrial = std::to_array<TrialPair>({
    {"Who wrote Dracula?", "Bram Stoker", "It was written by Stoker.", true},
    {"Who wrote Dracula?", "Bram Stoker", "Dracula.", false},
    {"Who wrote Dracula?", "Bram Stoker", "Mary Shelley", false},
    {"Which country is Chicago in?", "the United States", "USA", true},
    {"Which country is Chicago in?", "the United States", "Not the United States", false},
    {"How many months has a year?", "12", "twelve", true},
    {"How many months has a year?", "12", "21", false},
    {"Which city is the capital of Italy?", "Rome", "The capital of Italy is Milan.", false},
    {"Which city is the capital of Italy?", "Rome", "the city of Rome", true},
    {"Which city is the capital of Italy?", "Rome", "Italy", false},
});
constexpr auto kQuestionTrial = std::to_array<TrialPair>({
    {"Who wrote Dracula?", "", "Who is the author of Dracula?", true},
    {"Who wrote Dracula?", "", "When was Dracula written?", false},
    {"Which is the largest planet?", "", "What planet is the biggest?", true},
    {"Which is the largest planet?", "", "Which is the smallest planet?", false},
    {"What is the capital of Italy?", "", "Which city is Italy's capital?", true},
    {"What is the capital of Italy?", "", "What is the capital of Spain?", false},
});

std::string judge_prompt(Judge::Task task, const Judge::Pair& pair) {
  if (task == Judge::Task::kSameQuestion) {
    return fmt::format(
        "First question: {}\nSecond question: {}\n\nDo these two questions ask the same thing? "
        "Reply with yes or no.",
        pair.question, pair.second);
  }
  return fmt::format(
      "Question: {}\nFirst answer: {}\nSecond answer: {}\n\n{} Reply with yes or no.",
      pair.question, pair.first, pair.second,
      task == Judge::Task::kSameAnswer
          ? "Do these two answers to the question mean the same?"
          : "The first answer is right. Is the second answer right too?");
}

Judge::Verdict verdict_in(std::string_view text, bool is_cut_off) {
  static const std::array<std::string, 2> kVerdicts = {"no", "yes"};
  const auto place = read_short_answer(text, kVerdicts, {}, is_cut_off);
  return place ? Judge::Verdict(*place == 1) : std::nullopt;
}

Judge::Verdict verdict_of(const Reply& reply) {
  if (reply.end != Reply::End::kFinished && reply.end != Reply::End::kCutOff) return std::nullopt;
  return verdict_in(reply.text, reply.end == Reply::End::kCutOff);
}

}  // namespace

std::vector<Reply> Judge::ask(Judge::Task task, std::span<const Pair> pairs) {
  auto requests = mapped(pairs, [task](const Pair& pair) {
    return SampleRequest{judge_prompt(task, pair),
                         {.temperature = 0, .max_new_tokens = kVerdictTokens, .is_one_line = true}};
  });
  return ask_helper(*responder_, std::move(requests), [](std::string_view text) {
    return verdict_in(text, /*is_cut_off=*/true).has_value();
  });
}

std::string Judge::failure_in_trial(Judge::Task task) {
  constexpr std::size_t kShownBytes = 80;
  const auto trial = task == Judge::Task::kSameQuestion ? std::span<const TrialPair>(kQuestionTrial)
                                                        : std::span<const TrialPair>(kAnswerTrial);
  std::vector<Pair> pairs;
  for (const TrialPair& one : trial) pairs.push_back({one.question, one.first, one.second});
  const std::vector<Reply> replies = ask(task, pairs);
  std::size_t missed = 0;
  std::string example;
  for (std::size_t i = 0; i < trial.size(); ++i) {
    if (replies[i].end == Reply::End::kFailed)
      return fmt::format("a request to the judge {} failed; check its server, and run again",
                         name());
    if (verdict_of(replies[i]) == trial[i].is_yes || missed++ > 0) continue;
    example = fmt::format(R"(Asked "{}", it said "{}")",
                          printable(replace_all(judge_prompt(task, pairs[i]), "\n\n", " ")),
                          printable(mended_utf8(replies[i].text.substr(0, kShownBytes))));
  }
  if (missed == 0) return "";
  return fmt::format(
      "the judge {} failed its trial, with {} of {} easy verdicts wrong or unreadable. {}. Name a "
      "stronger --judge, or none",
      name(), missed, trial.size(), example);
}

void Judge::require_trial(Judge::Task task) {
  const std::scoped_lock lock(mutex_);
  if (!failures_.contains(task)) failures_.emplace(task, failure_in_trial(task));
  if (!failures_.at(task).empty()) throw InputError(failures_.at(task));
}

std::vector<Judge::Verdict> Judge::verdicts(Judge::Task task, std::span<const Pair> pairs) {
  require_trial(task);
  return mapped(ask(task, pairs), verdict_of);
}

std::vector<std::string> Judge::copy_answers(const std::string& question,
                                             std::span<const std::string> responses) {
  std::vector<SampleRequest> requests;
  for (const std::string& response : responses) {
    requests.push_back(
        {fmt::format("Question: {}\nResponse: {}\n\nCopy out the final answer that the response "
                     "gives, and nothing else.",
                     question, response),
         {.temperature = 0, .max_new_tokens = kCopiedTokens, .is_one_line = true}});
  }
  return mapped(ask_helper(*responder_, std::move(requests)), bare_line);
}

}  // namespace kgprobe
