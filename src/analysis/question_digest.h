#pragma once

#include <cstdint>

#include "dataset/record.h"

namespace kgprobe {

/// Short hashes of a question's texts, which tell two questions of one id apart. Each is 0 where
/// the record does not show it.
struct QuestionDigest {
  std::uint32_t question = 0;
  std::uint32_t choices = 0;  ///< In their order. Those that a writer made up count as unknown.

  bool contradicts(const QuestionDigest& other) const;
};

/// From its texts, or from the `digest` that `export` leaves in their place.
QuestionDigest digest_of(const Record& record);

}  // namespace kgprobe
