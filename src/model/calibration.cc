#include <algorithm>

#include "base/resources.h"
#include "model/local_models.h"

namespace kgprobe {

std::vector<ScoreRequest> calibration_requests(const Vocabulary& vocabulary) {
  const BpeTokenizer* decoder = vocabulary.decoder_tokenizer;
  const auto tokens_of = [&](const std::string& text) {
    TokenIds ids = vocabulary.tokenizer->encode(text);
    if (decoder == nullptr) ids.push_back(vocabulary.eos_id.value_or(0));
    return ids;
  };
  std::vector<ScoreRequest> requests;
  for (const Json& sample : Json::parse(resource("calibration.json"))) {
    ScoreRequest& request = requests.emplace_back();
    if (decoder != nullptr) request.prompt = decoder->opening_ids();
    std::ranges::copy(tokens_of(sample.at("prompt")), std::back_inserter(request.prompt));
    for (const Json& target : sample.at("targets")) {
      request.targets.push_back(tokens_of(" " + target.get<std::string>()));
    }
  }
  return requests;
}

}  // namespace kgprobe
