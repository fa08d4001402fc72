#include "kgprobe/model/request_encoder.h"

#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/base/error.h"

namespace kgprobe {

RequestEncoder::RequestEncoder(const Model& model, const FormatOptions& options)
    : model_(&model), format_(options.format.value_or("plain")), eos_(options.eos.value_or(true)) {
  if (format_ == "chat") {
    throw InputError(model.name() + " has no chat format; use --format plain or paper");
  }
}

ScoreRequest RequestEncoder::encode(const std::string& prompt,
                                    const std::vector<std::string>& targets) const {
  ScoreRequest request{.prompt = model_->tokenizer().encode(prompt), .targets = {}};
  request.prompt.push_back(model_->eos_id());
  for (const std::string& target : targets) {
    TokenIds& ids = request.targets.emplace_back(model_->tokenizer().encode(target));
    if (ids.empty()) {
      throw InputError(
          fmt::format("the choice \"{}\" has no tokens for {}; reword it", target, model_->name()));
    }
    if (eos_) ids.push_back(model_->eos_id());
  }
  check_length(request);
  return request;
}

void RequestEncoder::check_length(const ScoreRequest& request) const {
  std::size_t longest = 0;
  for (const TokenIds& target : request.targets) longest = std::max(longest, target.size());
  const std::size_t length = std::max(request.prompt.size(), longest);
  if (length <= model_->max_tokens()) return;
  throw InputError(fmt::format(
      "{} is too long: {} tokens, and the limit for {} is {}; shorten it, or raise --max-tokens",
      length == longest ? "a choice" : "the prompt", length, model_->name(), model_->max_tokens()));
}

Json RequestEncoder::describe() const { return {{"format", format_}, {"eos", eos_}}; }

}  // namespace kgprobe
