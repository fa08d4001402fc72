#include "kgprobe/model/responder.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/text/opening_thought.h"
#include "model/served_model.h"
#include "model/served_sampler.h"

namespace kgprobe {
namespace {

// Part of every cache key. Raise it when a change to sampling would change a reply.
constexpr std::uint64_t kSampleRevision = 1;

// A letter for how it ended, and then its text.
std::string packed(const Reply& reply) {
  return (reply.end == Reply::End::kFinished ? 'F' : 'C') + reply.text;
}

// A line of a thought that is stored as a whole reply is no answer.
std::optional<Reply> unpacked(const std::optional<std::string>& bytes) {
  if (!bytes) return std::nullopt;
  Reply reply{bytes->substr(1),
              bytes->starts_with('F') ? Reply::End::kFinished : Reply::End::kCutOff};
  if (reply.end == Reply::End::kFinished && opening_thought_of(reply.text).is_open)
    return std::nullopt;
  return reply;
}

void tidy(Reply& reply, const Decoding& decoding) {
  const OpeningThought thought = opening_thought_of(reply.text);
  if (thought.is_open) reply.end = Reply::End::kCutOff;
  if (const auto line = decoding.is_one_line ? first_line(reply.text) : std::nullopt) {
    reply.text = reply.text.substr(0, thought.end) + "\n\n" + std::string(*line);
    reply.end = Reply::End::kFinished;
  }
  reply.text = std::string(trim(reply.text));
}

}  // namespace

std::optional<std::string_view> first_line(std::string_view text) {
  text.remove_prefix(opening_thought_of(text).end);
  for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    const std::string_view line = trim(text.substr(0, end));
    if (!line.empty() && !line.ends_with(':')) return line;
    text.remove_prefix(end + 1);
  }
  return std::nullopt;
}

Responder::Responder(Model model, FormatOptions format)
    : model_(std::move(model)), format_(std::move(format)) {
  if (model_.is_served()) return;
  model_.fingerprint();  // This fetches the weights.
  stop_ids_ = encoder_.emplace(model_, format_).stop_ids();
}

const Responder::Session& Responder::session() const {
  const std::scoped_lock lock(opening_);
  if (session_) return *session_;
  Session opened;
  if (encoder_) {
    opened = {encoder_->describe(), model_.cache_scope(), encoder_->thinks()};
    for (const char* scoring_only : {"eos", "separator"}) opened.description.erase(scoring_only);
  } else {
    opened.server = model_.served()->chat(format_.thinking);
    opened.thinks = opened.server->thinks();
    if (format_.system_prompt) opened.description["system_prompt"] = *format_.system_prompt;
    if (format_.chat_date) opened.description["chat_date"] = *format_.chat_date;
    opened.scope =
        fmt::format("{} {} {} {}", served_subject(opened.server->client(), model_.name()),
                    opened.server->recognition().id, format_.thinking.value_or(false),
                    dumped(opened.description));
  }
  if (opened.thinks) opened.description["thinking"] = true;
  opened.cache = std::make_unique<ScoreCache>(model_.options().cache_folder, model_.name());
  return session_.emplace(std::move(opened));
}

bool Responder::add_ids(SampleRequest& request, const SampleRequest* previous) const {
  if (!encoder_) return true;
  request.prompt_ids = previous != nullptr && previous->prompt == request.prompt
                           ? previous->prompt_ids
                           : encoder_->encode_prompt(request.prompt);
  request.stop_ids = stop_ids_;
  request.reply_start = encoder_->reply_start();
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
      .add(session().scope)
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
    sampler_ =
        encoder_ ? model_.load_sampler()
                 : make_served_sampler(session().server, format_.system_prompt, format_.chat_date);
  }
  return *sampler_;
}

std::vector<Reply> Responder::ask(std::vector<SampleRequest> requests) {
  if (requests.empty()) return {};
  ScoreCache& cache = *session().cache;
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
      reply = {std::string(kPromptBeyondWindow), Reply::End::kPromptTooLong};
    } else if (auto stored = unpacked(cache.find_text(key_of(*request)))) {
      reply = std::move(*stored);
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
      cache.store_text(key_of(wanted[index]), packed(reply));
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
