#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "model/responder.h"

namespace kgprobe {

/// A model that says yes or no to questions about meaning. Thread-safe.
class Judge {
 public:
  enum class Task {
    kSameAnswer,    ///< Do two answers to the question mean the same?
    kSameQuestion,  ///< Does the second text ask what the question does?
    kAlsoRight,     ///< The first answer is right. Is the second?
  };
  struct Pair {
    std::string question;
    std::string first;
    std::string second;
  };
  /// Nothing if the request failed, or the reply is neither a yes nor a no.
  using Verdict = std::optional<bool>;

  explicit Judge(std::shared_ptr<Responder> responder) : responder_(std::move(responder)) {}

  /// Throws InputError unless it gets all of the task's built-in pairs right.
  void require_trial(Task task);
  /// The trial comes first.
  std::vector<Verdict> verdicts(Task task, std::span<const Pair> pairs);
  /// The final answer that each response gives; empty where the judge gave none.
  std::vector<std::string> copy_answers(const std::string& question,
                                        std::span<const std::string> responses);

  const std::string& name() const { return responder_->model().name(); }

 private:
  std::vector<Reply> ask(Task task, std::span<const Pair> pairs);
  std::string failure_in_trial(Task task);

  std::shared_ptr<Responder> responder_;
  std::mutex mutex_;
  std::map<Task, std::string> failures_;  ///< Empty for a trial that it passed.
};

}  // namespace kgprobe
