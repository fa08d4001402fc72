#pragma once

#include "knowledge/wrong_answers.h"

namespace kgprobe {

struct Swapping {
  std::string from{};      ///< Where the wrong answer is from, or else...
  std::string left_out{};  ///< ...why the question has no swapped passages.

  void keys(auto&& key) {
    key("from", from, Key::kIfSet);
    key("left_out", left_out, Key::kIfSet);
  }
};

inline const Field<Swapping> kSwapping{"swapping", "swap"};

/// Adds a copy of each retriever's passages with one wrong answer in place of the right one, and
/// that answer as `counter_answers`. The graph may be null.
void swap_answer(Record& record, const AnswerPool& pool, const Graph* graph, std::uint64_t seed);

}  // namespace kgprobe
