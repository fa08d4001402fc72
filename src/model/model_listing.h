#pragma once

#include <map>

#include "kgprobe/model/server_client.h"

// What a server says about a model, where it has a route for that.
namespace kgprobe {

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
