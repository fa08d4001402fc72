#pragma once

#include <mutex>

#include "model/chat_endpoint.h"

namespace kgprobe {

/// Notices a server that cuts a long prompt and says nothing. The sign is that more text does not
/// raise its count of tokens. That takes a request, so it is tried only for a prompt that is longer
/// than any seen whole. Thread-safe.
class CutWatch {
 public:
  /// `short_count` is the server's count for a short prompt; 0 if it gives none.
  explicit CutWatch(std::size_t short_count) : short_count_(short_count) {}

  /// `count` is the server's for this request.
  bool was_cut(ChatEndpoint& endpoint, const ChatRequest& request, std::size_t count);

 private:
  std::mutex mutex_;
  std::size_t short_count_;
  std::size_t whole_bytes_ = 0;
  std::size_t whole_count_ = 0;
  std::size_t count_when_cut_ = 0;
  bool refuses_long_prompts_ = false;
};

}  // namespace kgprobe
