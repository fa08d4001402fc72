#pragma once

#include "studies/rag/fields.h"

namespace kgprobe::rag {

/// What one question's replies are read against.
class ReplyKey {
 public:
  explicit ReplyKey(const Record& record);

  KeyLength length() const;
  /// The first few of each, which are those that are scored.
  std::vector<std::string> scored_answers() const;
  std::vector<std::string> scored_counters() const;

  /// Sets `says`, `exact_match` and `f1` from the text.
  void read(const std::string& text, ReadReply& reply) const;
  /// Whether two replies that say neither answer name the same thing.
  bool is_same(const std::string& one, const std::string& other) const;

 private:
  Says says(const std::string& text) const;

  std::string question_;
  std::vector<std::string> answers_;
  std::vector<std::string> counters_;
};

}  // namespace kgprobe::rag
