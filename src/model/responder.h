#pragma once

#include <mutex>
#include <vector>

#include "kgprobe/model/request_encoder.h"
#include "model/runtime.h"

namespace kgprobe {

class ChatServer;

/// The room that a thought gets, beyond that of the answer after it.
constexpr std::size_t kThoughtTokens = 4096;

/// Asks a runtime for replies, in one format. Thread-safe.
class Responder {
 public:
  /// Throws InputError for a format that the model cannot take. The runtime must outlive it.
  Responder(Runtime& runtime, FormatOptions format);

  /// Needs no ids in the requests. The replies are trimmed. One that begins with a thought keeps
  /// it, unless a server gave that apart, and is cut off if the thought never ended. Any `scores`
  /// are also cached.
  std::vector<Reply> ask(std::vector<SampleRequest> requests,
                         const std::vector<Example>& examples = {});
  /// Gives the requests their ids, and returns the replies that take no work. A dry runtime knows
  /// none of a server's, or of weights that are not here.
  std::vector<std::optional<Reply>> look_up(std::span<SampleRequest> requests,
                                            const std::vector<Example>& examples);

  const Model& model() const { return *model_; }
  /// Null for a server, which formats its own prompts.
  std::shared_ptr<const RequestEncoder> encoder(const std::vector<Example>& examples) const;
  /// The format's settings. This probes a server, which alone knows whether it thinks.
  const Json& describe() const { return session().description; }
  /// Whether its replies may begin with a thought. This too probes a server.
  bool thinks() const { return session().thinks; }

 private:
  /// What waits for the first use, since a check of the settings must touch no server.
  struct Session {
    Json description = Json::object();
    std::string scope{};
    bool thinks = false;
    std::shared_ptr<ChatServer> server{};
  };

  const Session& session() const;
  /// False if the prompt leaves no room for a reply.
  bool fit_reply(SampleRequest& request) const;
  Hash128 key_of(const SampleRequest& request) const;
  Sampler& sampler();

  Runtime* runtime_;
  const Model* model_;
  FormatOptions format_;
  std::shared_ptr<const RequestEncoder> encoder_;
  TokenIds stop_ids_;
  bool knows_cache_ = true;
  mutable std::recursive_mutex opening_;
  mutable std::optional<Session> session_;
  std::unique_ptr<Sampler> served_sampler_;
};

}  // namespace kgprobe
