#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "kgprobe/model/request_encoder.h"
#include "kgprobe/model/score_cache.h"

namespace kgprobe {

class ChatServer;

/// Stands between a study and a sampler. It answers from the cache where it can, and loads the
/// model at the first request that the cache lacks. Thread-safe.
///
///     Responder responder(Model("google/flan-t5-small", {}), {});
///     const Reply reply = responder.ask({{.prompt = "Is ice cold?", .seed = 1}})[0];
class Responder {
 public:
  /// Throws InputError for a format that the model cannot take.
  Responder(Model model, FormatOptions format);

  /// Needs no ids in the requests. The replies are trimmed. One that begins with a thought keeps
  /// it, unless a server gave that apart, and is cut off if the thought never ended.
  std::vector<Reply> ask(std::vector<SampleRequest> requests);

  const Model& model() const { return model_; }
  /// The format's settings. This probes a server, which alone knows whether it thinks.
  const Json& describe() const { return session().description; }
  /// Whether its replies may begin with a thought. This too probes a server.
  bool thinks() const { return session().thinks; }
  /// Logs how many replies were drawn, and how many were not new.
  void log_totals() const;

 private:
  /// What waits for the first use, since a check of the settings must touch no server or cache.
  struct Session {
    Json description = Json::object();
    std::string scope{};
    bool thinks = false;
    std::shared_ptr<ChatServer> server{};
    std::unique_ptr<ScoreCache> cache{};
  };

  const Session& session() const;
  /// False if the prompt leaves no room for a reply.
  bool add_ids(SampleRequest& request, const SampleRequest* previous) const;
  Hash128 key_of(const SampleRequest& request) const;
  Sampler& sampler();

  Model model_;
  FormatOptions format_;
  std::optional<RequestEncoder> encoder_;  ///< A server formats its own prompts.
  TokenIds stop_ids_;
  mutable std::mutex opening_;
  mutable std::optional<Session> session_;
  std::mutex loading_;
  std::unique_ptr<Sampler> sampler_;
  std::atomic<std::size_t> drawn_ = 0;
  std::atomic<std::size_t> drawn_tokens_ = 0;
  std::atomic<std::size_t> cached_ = 0;
};

}  // namespace kgprobe
