#pragma once

#include <functional>
#include <map>
#include <string>

#include "kgprobe/model/model.h"

namespace kgprobe {

/// How a server answered a fixed request. It stands in for the weights, which cannot be seen.
struct Behaviour {
  std::string identity{};                   ///< A hash of what the server says that it runs.
  std::optional<std::string> text{};        ///< A hash of a greedy reply, unless that varies.
  std::map<std::string, double> numbers{};  ///< Log-probabilities, or others on that scale.
  double noise = 0;                         ///< How far they moved when it was asked again.

  Json to_json() const;
  static Behaviour from_json(const Json& fields);

  /// Whether they differ by more than a busy server's rounding can explain.
  bool clearly_differs(const Behaviour& other) const;
};

struct Recognition {
  std::string id;  ///< For the cache's scope.
  std::optional<Behaviour> behaviour{};
};

/// Finds `seen` among the behaviours that the cache has met under `subject`, or adds it. With
/// nothing seen, the id is one that no other run has.
Recognition recognise(const std::string& model_name, const ModelOptions& options,
                      const std::string& subject, std::optional<Behaviour> seen,
                      const std::function<std::optional<Behaviour>()>& ask_again);

/// Asks a server again whenever it has come back from being out of reach. Thread-safe.
class RestartWatch {
 public:
  /// Throws InputError if it is no longer the same.
  void check(const ServerClient& client, const Recognition& known,
             const std::function<std::optional<Behaviour>()>& ask_again);

 private:
  std::mutex mutex_;
  std::size_t restarts_ = 0;
};

// What a server says about a model, where it has a route for that.

/// From /models.
struct ModelListing {
  std::optional<std::size_t> window{};
  std::string weights{};  ///< Their path or size.
  bool is_llama_cpp = false;
};

ModelListing look_up_listing(const ServerClient& client, const std::string& name);

/// From Ollama's own routes.
struct OllamaModel {
  std::optional<std::map<std::string, double>> parameters{};  ///< Its Modelfile's, if readable.
  std::optional<std::size_t> window{};
  std::optional<std::size_t> trained_length{};
  std::string digest{};
};

/// Ollama gives the window only while the model is loaded.
OllamaModel look_up_ollama_model(const ServerClient& client, const std::string& name);

}  // namespace kgprobe
