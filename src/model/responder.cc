#include "model/responder.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/lists.h"
#include "base/strings.h"
#include "model/served_model.h"
#include "model/served_sampler.h"
#include "text/opening_thought.h"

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

Responder::Responder(Runtime& runtime, FormatOptions format)
    : runtime_(&runtime), model_(&runtime.model()), format_(std::move(format)) {
  if (runtime.mode() == Runtime::Mode::kDry) knows_cache_ = model_->has_weights_at_hand();
  if (model_->is_served()) return;
  encoder_ = std::make_shared<RequestEncoder>(*model_, format_);
  if (!knows_cache_) return;
  model_->fingerprint();  // This fetches the weights.
  stop_ids_ = encoder_->stop_ids();
}

std::shared_ptr<const RequestEncoder> Responder::encoder(
    const std::vector<Example>& examples) const {
  if (!encoder_ || examples.empty()) return encoder_;
  return std::make_shared<RequestEncoder>(*model_, format_, examples);
}

const Responder::Session& Responder::session() const {
  const std::scoped_lock lock(opening_);
  if (session_) return *session_;
  Session opened;
  if (encoder_) {
    opened = {encoder_->describe(), model_->cache_scope(), encoder_->thinks()};
    for (const char* scoring_only : {"eos", "separator"}) opened.description.erase(scoring_only);
  } else {
    opened.server = model_->served()->chat(format_.thinking);
    opened.thinks = opened.server->thinks();
    if (format_.system_prompt) opened.description["system_prompt"] = *format_.system_prompt;
    if (format_.chat_date) opened.description["chat_date"] = *format_.chat_date;
    opened.scope =
        fmt::format("{} {} {} {}", served_subject(opened.server->client(), model_->name()),
                    opened.server->recognition().id, format_.thinking.value_or(false),
                    dumped(opened.description));
  }
  if (opened.thinks) opened.description["thinking"] = true;
  return session_.emplace(std::move(opened));
}

bool Responder::fit_reply(SampleRequest& request) const {
  const std::size_t length = request.prompt_ids.size();
  if (model_->vocabulary().decoder_tokenizer == nullptr) return length <= model_->max_tokens();
  if (length >= model_->max_tokens()) return false;
  std::size_t& most = request.decoding.max_new_tokens;
  most = std::min(most, model_->max_tokens() - length);
  return true;
}

Hash128 Responder::key_of(const SampleRequest& request) const {
  const Decoding& decoding = request.decoding;
  Hasher hasher;
  for (const Example& example : request.examples) hasher.add(example.prompt).add(example.reply);
  return hasher.add(kSampleRevision)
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
  if (encoder_) return runtime_->sampler();
  const std::scoped_lock lock(opening_);
  if (!served_sampler_) {
    model_->log_loading();
    runtime_->start_sampling_clock();
    served_sampler_ =
        make_served_sampler(session().server, format_.system_prompt, format_.chat_date);
  }
  return *served_sampler_;
}

std::vector<std::optional<Reply>> Responder::look_up(std::span<SampleRequest> requests,
                                                     const std::vector<Example>& examples) {
  const std::shared_ptr<const RequestEncoder> own = encoder(examples);
  std::map<std::string_view, TokenIds> encoded;
  std::vector<std::optional<Reply>> replies;
  for (SampleRequest& request : requests) {
    request.examples = examples;
    if (own) {
      const auto [ids, is_new] = encoded.try_emplace(request.prompt);
      if (is_new) ids->second = own->encode_prompt(request.prompt);
      request.prompt_ids = ids->second;
      request.stop_ids = stop_ids_;
      request.reply_start = own->reply_start();
    }
    std::optional<Reply>& reply = replies.emplace_back();
    if (own && !fit_reply(request)) {
      reply = {std::string(kPromptBeyondWindow), Reply::End::kPromptTooLong};
    } else if (knows_cache_) {
      reply = unpacked(runtime_->cache().find_text(key_of(request)));
      if (reply) runtime_->count_reply(*reply, /*was_cached=*/true);
    }
  }
  return replies;
}

std::vector<Reply> Responder::ask(std::vector<SampleRequest> requests,
                                  const std::vector<Example>& examples) {
  std::vector<Reply> replies(requests.size());
  std::vector<std::size_t> places;
  for (std::size_t place = 0; std::optional<Reply>& known : look_up(requests, examples)) {
    if (known) {
      replies[place] = std::move(*known);
    } else {
      places.push_back(place);
    }
    ++place;
  }
  if (places.empty()) return replies;
  if (runtime_->mode() == Runtime::Mode::kDry) throw NotCached();
  // Equal and similar prompts go side by side, so that one worker gets them and shares their work.
  std::ranges::stable_sort(
      places, {}, [&](std::size_t place) -> const std::string& { return requests[place].prompt; });
  std::vector<SampleRequest> wanted =
      mapped(places, [&](const std::size_t place) { return std::move(requests[place]); });
  std::vector<std::optional<ScoreRequest>> scored(wanted.size());
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (!wanted[i].score_after) continue;
    wanted[i].score_after = [&, i, given = wanted[i].score_after](Reply reply) {
      tidy(reply, wanted[i].decoding);
      return scored[i] = given(reply);
    };
  }
  ScoreCache& cache = runtime_->cache();
  sampler().sample(wanted, [&](std::size_t index, Reply reply) {
    if (reply.end == Reply::End::kFinished || reply.end == Reply::End::kCutOff) {
      tidy(reply, wanted[index].decoding);
      if (const std::optional<ScoreRequest>& request = scored[index];
          request && !reply.scores.empty())
        cache.store(std::array{score_key(session().scope, *request)}, {&reply.scores, 1});
      cache.store_text(key_of(wanted[index]), packed(reply));
      runtime_->count_reply(reply, /*was_cached=*/false);
    }
    replies[places[index]] = std::move(reply);
  });
  return replies;
}

}  // namespace kgprobe
