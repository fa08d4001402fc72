#pragma once

#include <functional>
#include <semaphore>

#include "studies/kscope/judge.h"

namespace kgprobe {

class Similarity;

/// Checks what a writer wrote: with the judge if there is one, and else by its words and with the
/// embedder. Each is opened at its first use. Thread-safe.
class MeaningCheck {
 public:
  struct Options {
    std::function<std::shared_ptr<Responder>()> open_judge{};
    Runtime* embedder = nullptr;
  };

  explicit MeaningCheck(Options options) : options_(std::move(options)) {}

  /// Both are false, too, where the judge's verdict cannot be read.
  bool keeps_meaning(const std::string& question, const std::string& wording);
  bool is_wrong_answer(const std::string& question, const std::vector<std::string>& accepted,
                       const std::string& answer);

  /// Of the model that checks; null if there is none.
  Json name();

 private:
  static constexpr std::ptrdiff_t kEmbeddedAtOnce = 4;

  Judge& judge();
  double similarity(const std::string& one, const std::string& other);

  Options options_;
  std::mutex opening_;
  std::unique_ptr<Judge> judge_;
  std::shared_ptr<Similarity> similarity_;
  std::counting_semaphore<kEmbeddedAtOnce> embedding_{kEmbeddedAtOnce};
};

}  // namespace kgprobe
