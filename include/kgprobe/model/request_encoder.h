#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kgprobe/base/json.h"
#include "kgprobe/model/model.h"

namespace kgprobe {

/// How text becomes tokens. What is unset takes the model's default.
struct FormatOptions {
  std::optional<std::string> format{};  ///< "paper", "plain" or "chat".
  std::optional<bool> eos{};            ///< Whether a target ends in a scored EOS.
};

/// Turns a prompt and its targets into the tokens that one model scores.
class RequestEncoder {
 public:
  /// Throws InputError for a format that the model cannot take. The model must outlive the encoder.
  RequestEncoder(const Model& model, const FormatOptions& options);

  /// Throws InputError if a target has no tokens, or the request is too long for the model.
  ScoreRequest encode(const std::string& prompt, const std::vector<std::string>& targets) const;

  /// The options with their defaults filled in.
  Json describe() const;

 private:
  void check_length(const ScoreRequest& request) const;

  const Model* model_;
  std::string format_;
  bool eos_;
};

}  // namespace kgprobe
