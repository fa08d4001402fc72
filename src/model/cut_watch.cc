#include <algorithm>

#include "model/chat_endpoint.h"

namespace kgprobe {

bool CutWatch::was_cut(ChatEndpoint& endpoint, const ChatRequest& request, std::size_t count) {
  constexpr std::string_view kFiller = " The sea is wide.";
  constexpr std::size_t kLeastFillerTokens = 4;
  const std::size_t bytes = dumped(request.messages).size();
  const std::scoped_lock lock(mutex_);
  if (refuses_long_prompts_ || count == 0 || count == short_count_) return false;
  if (count != count_when_cut_ && count < whole_count_ && bytes <= whole_bytes_) return false;

  ChatRequest longer = request;
  longer.count = longer.decoding.max_new_tokens = 1;
  longer.lists_tokens = false;
  longer.purpose = ServerClient::Purpose::kProbe;
  const std::size_t fillers = std::clamp<std::size_t>(bytes / kFiller.size(), 8, 1000);
  auto& text = longer.messages.back().at("content").get_ref<std::string&>();
  for (std::size_t i = 0; i < fillers; ++i) text += kFiller;
  std::size_t longer_count = 0;
  try {
    longer_count = endpoint.complete(longer).prompt_tokens;
  } catch (const RequestRefused& refusal) {
    refuses_long_prompts_ = refusal.cause == RequestRefused::Cause::kLength;
  }
  // A count that never changes is a made-up one.
  if (longer_count == count && count > short_count_ && short_count_ > 0) {
    count_when_cut_ = count;
    return true;
  }
  const bool is_longer_whole = longer_count >= count + (fillers * kLeastFillerTokens);
  if (!is_longer_whole && longer_count != count) count_when_cut_ = longer_count;
  whole_count_ = std::max(whole_count_, is_longer_whole ? longer_count : count + 1);
  whole_bytes_ = std::max(whole_bytes_, bytes + (is_longer_whole ? fillers * kFiller.size() : 0));
  return false;
}

}  // namespace kgprobe
