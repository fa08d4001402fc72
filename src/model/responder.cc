#include "kgprobe/model/responder.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

// Part of every cache key. Raise it when a change to sampling would change a reply.
constexpr std::uint64_t kSampleRevision = 1;

// A letter for how it ended, and then its text.
std::string packed(const Reply& reply) {
  return (reply.end == Reply::End::kFinished ? 'F' : 'C') + reply.text;
}

Reply unpacked(const std::string& bytes) {
  return {bytes.substr(1), bytes.starts_with('F') ? Reply::End::kFinished : Reply::End::kCutOff};
}

void tidy(Reply& reply, const Decoding& decoding) {
  if (const auto line = decoding.is_one_line ? first_line(reply.text) : std::nullopt) {
    reply.text = std::string(*line);
    reply.end = Reply::End::kFinished;
  }
  reply.text = std::string(trim(reply.text));
}

}  // namespace

std::optional<std::string_view> first_line(std::string_view text) {
  for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    const std::string_view line = trim(text.substr(0, end));
    if (!line.empty() && !line.ends_with(':')) return line;
    text.remove_prefix(end + 1);
  }
  return std::nullopt;
}

Responder::Responder(Model model, const FormatOptions& format)
    : model_(std::move(model)),
      system_prompt_(format.system_prompt),
      scope_(model_.cache_scope()),
      cache_(model_.options().cache_folder, model_.name()) {
  if (model_.is_served()) {
    if (system_prompt_) description_["system_prompt"] = *system_prompt_;
    scope_ += system_prompt_.value_or("");
    return;
  }
  const RequestEncoder& encoder = encoder_.emplace(model_, format);
  description_ = encoder.describe();
  for (const char* scoring_only : {"eos", "separator"}) description_.erase(scoring_only);
  stop_ids_ = encoder.stop_ids();
}

bool Responder::add_ids(SampleRequest& request, const SampleRequest* previous) const {
  if (!encoder_) return true;
  request.prompt_ids = previous != nullptr && previous->prompt == request.prompt
                           ? previous->prompt_ids
                           : encoder_->encode_prompt(request.prompt);
  request.stop_ids = stop_ids_;
  const std::size_t length = request.prompt_ids.size();
  if (model_.vocabulary().decoder_tokenizer == nullptr) return length <= model_.max_tokens();
  if (length >= model_.max_tokens()) return false;
  std::size_t& most = request.decoding.max_new_tokens;
  most = std::min(most, model_.max_tokens() - length);
  return true;
}

Hash128 Responder::key_of(const SampleRequest& request) const {
  const Decoding& decoding = request.decoding;
  return Hasher()
      .add(kSampleRevision)
      .add(scope_)
      .add(request.prompt)
      .add(request.prompt_ids)
      .add(request.stop_ids)
      .add(fmt::format("{} {} {} {}", decoding.temperature, decoding.top_p, decoding.max_new_tokens,
                       decoding.is_one_line))
      .add(request.seed)
      .finish();
}

Sampler& Responder::sampler() {
  const std::scoped_lock lock(loading_);
  if (!sampler_) {
    model_.log_loading();
    sampler_ = model_.load_sampler(system_prompt_);
  }
  return *sampler_;
}

std::vector<Reply> Responder::ask(std::vector<SampleRequest> requests) {
  // Equal and similar prompts go side by side, so that one worker gets them and shares their work.
  std::vector<SampleRequest*> order(requests.size());
  std::ranges::transform(requests, order.begin(), [](SampleRequest& one) { return &one; });
  std::ranges::stable_sort(order, {}, &SampleRequest::prompt);

  std::vector<Reply> replies(requests.size());
  std::vector<SampleRequest> wanted;
  std::vector<Reply*> places;
  const SampleRequest* previous = nullptr;
  for (SampleRequest* request : order) {
    Reply& reply = replies[request - requests.data()];
    if (!add_ids(*request, std::exchange(previous, request))) {
      reply.end = Reply::End::kPromptTooLong;
    } else if (const auto bytes = cache_.find_text(key_of(*request))) {
      reply = unpacked(*bytes);
      ++cached_;
    } else {
      wanted.push_back(*request);
      places.push_back(&reply);
    }
  }
  if (wanted.empty()) return replies;
  sampler().sample(wanted, [&](std::size_t index, Reply reply) {
    if (reply.end == Reply::End::kFinished || reply.end == Reply::End::kCutOff) {
      tidy(reply, wanted[index].decoding);
      cache_.store_text(key_of(wanted[index]), packed(reply));
      ++drawn_;
      drawn_tokens_ += reply.tokens;
    }
    *places[index] = std::move(reply);
  });
  return replies;
}

void Responder::log_totals() const {
  if (drawn_ + cached_ == 0) return;
  log_info(fmt::format("{}: drew {} ({}); {} cached", model_.name(),
                       counted(drawn_, "new response"), counted(drawn_tokens_, "token"),
                       cached_.load()));
}

}  // namespace kgprobe
