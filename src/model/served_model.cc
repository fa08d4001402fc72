#include "model/served_model.h"

#include <fmt/format.h>

#include "base/log.h"

namespace kgprobe {

ServedModel::ServedModel(ModelSpec spec, const ServerSpec& server, ModelOptions options)
    : spec_(std::move(spec)),
      options_(std::move(options)),
      client_(std::make_shared<ServerClient>(server)) {}

const ModelListing& ServedModel::listing() {
  return listing_ ? *listing_ : listing_.emplace(look_up_listing(*client_, spec_.name));
}

std::optional<std::size_t> ServedModel::window() {
  const std::scoped_lock lock(mutex_);
  return listing_ ? listing_->window : std::nullopt;
}

const Vocabulary& ServedModel::read_vocabulary() {
  if (vocabulary_) return *vocabulary_;
  const Checkpoint checkpoint(spec_.tokenizer.empty() ? spec_.name : spec_.tokenizer);
  const auto config = checkpoint.find("config.json");
  return vocabulary_.emplace(
      read_decoder_vocabulary(checkpoint, config ? read_json_object(*config) : Json()));
}

const Vocabulary& ServedModel::vocabulary() {
  const std::scoped_lock lock(mutex_);
  // If the server cannot score ids at all, that is the thing to say.
  if (no_echo_ && scores_by_chat_ != false) echo();
  scores_by_chat_ = false;
  try {
    return read_vocabulary();
  } catch (const std::runtime_error& error) {
    echo();
    throw InputError(
        fmt::format("the served model {} needs its tokenizer here, and {}; name its folder or "
                    "Hugging Face name as the model's `tokenizer`, or use --target letter",
                    spec_.name, error.what()));
  }
}

std::shared_ptr<EchoScorer> ServedModel::echo() {
  const std::scoped_lock lock(mutex_);
  if (no_echo_) std::rethrow_exception(no_echo_);
  try {
    if (!echo_) echo_ = std::make_shared<EchoScorer>(client_, spec_.name, options_, listing());
  } catch (const std::runtime_error&) {
    no_echo_ = std::current_exception();
    throw;
  }
  return echo_;
}

bool ServedModel::scores_by_chat() {
  const std::scoped_lock lock(mutex_);
  if (scores_by_chat_) return *scores_by_chat_;
  try {
    echo();
  } catch (const ServerDown&) {
    log_warning(client_->base_url() + " is out of reach, so how it scores is a guess");
  } catch (const std::runtime_error&) {
    return scores_by_chat_.emplace(true);
  }
  try {
    read_vocabulary();
  } catch (const std::runtime_error&) {
    if (!spec_.tokenizer.empty()) vocabulary();  // One that was named must be usable.
  }
  return scores_by_chat_.emplace(!vocabulary_);
}

std::shared_ptr<ChatServer> ServedModel::chat(std::optional<bool> thinking) {
  const std::scoped_lock lock(mutex_);
  const bool should_think = thinking.value_or(false);
  std::shared_ptr<ChatServer>& server = chats_[should_think];
  if (!server)
    server = std::make_shared<ChatServer>(client_, spec_.name, options_, listing(), should_think);
  if (thinking == false && server->thinks()) {
    throw InputError(fmt::format(
        "{} thinks, though {} was asked to turn that off; leave out --no-thinking, or put the "
        "server's own switch in the model's `extra`",
        spec_.name, client_->base_url()));
  }
  return server;
}

std::unique_ptr<Scorer> ServedModel::make_scorer() {
  if (scores_by_chat()) return make_letter_scorer(chat(std::nullopt));
  return std::make_unique<EchoScorer>(*echo());
}

const Recognition& ServedModel::recognition() {
  return scores_by_chat() ? chat(std::nullopt)->recognition() : echo()->recognition();
}

}  // namespace kgprobe
