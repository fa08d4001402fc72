#pragma once

#include <mutex>

#include "model/chat_server.h"
#include "model/echo_scorer.h"

namespace kgprobe {

/// What the copies of a served Model share. It asks the server each thing once, and only when that
/// is needed. Thread-safe.
class ServedModel {
 public:
  ServedModel(ModelSpec spec, const ServerSpec& server, ModelOptions options);

  const ServerClient& client() const { return *client_; }

  /// From now on it is scored by ids. Throws InputError if there is no tokenizer.
  const Vocabulary& vocabulary();
  /// Throws InputError if the server cannot score ids.
  std::shared_ptr<EchoScorer> echo();
  /// Whether it has no echo or no tokenizer, and no ids have been asked for.
  bool scores_by_chat();
  /// Throws InputError if `thinking` is false and the model thinks all the same.
  std::shared_ptr<ChatServer> chat(std::optional<bool> thinking);

  std::unique_ptr<Scorer> make_scorer();
  /// Of the route that scores.
  const Recognition& recognition();
  /// Unknown until the server has been asked something else.
  std::optional<std::size_t> window();

 private:
  const ModelListing& listing();
  const Vocabulary& read_vocabulary();

  ModelSpec spec_;
  ModelOptions options_;
  std::shared_ptr<const ServerClient> client_;
  std::recursive_mutex mutex_;
  std::optional<ModelListing> listing_;
  std::optional<Vocabulary> vocabulary_;
  std::shared_ptr<EchoScorer> echo_;
  std::exception_ptr no_echo_;
  std::optional<bool> scores_by_chat_;
  std::map<bool, std::shared_ptr<ChatServer>> chats_;  ///< By whether it should think.
};

}  // namespace kgprobe
