#pragma once

#include "model/server_behaviour.h"

namespace kgprobe {

/// Scores through a server's /completions, from the log-probabilities of echoed token ids.
class EchoScorer final : public Scorer {
 public:
  /// First tries the server, and throws InputError if that cannot give them.
  EchoScorer(std::shared_ptr<const ServerClient> client, std::string name,
             const ModelOptions& options, const ModelListing& listing);

  std::vector<Logprobs> score(std::span<const ScoreRequest> batch) override;
  std::size_t workers() const override { return client_->spec().concurrency; }
  std::size_t batch_tokens() const override { return batch_tokens_; }

  const Recognition& recognition() const { return recognition_; }

 private:
  Behaviour probe();
  Behaviour behaviour_now() const;
  std::vector<Logprobs> ask(std::span<const ScoreRequest> batch,
                            ServerClient::Purpose purpose) const;

  std::shared_ptr<const ServerClient> client_;
  std::string name_;
  std::string weights_;
  std::size_t batch_tokens_;
  std::size_t new_tokens_ = 0;  ///< 1 for a server that will not echo without writing.
  Recognition recognition_;
  std::shared_ptr<RestartWatch> restart_watch_ = std::make_shared<RestartWatch>();
};

}  // namespace kgprobe
