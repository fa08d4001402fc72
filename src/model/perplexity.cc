#include "model/perplexity.h"

#include "base/log.h"
#include "model/served_model.h"

namespace kgprobe {

PerplexityMeter::PerplexityMeter(Runtime& runtime) : runtime_(&runtime) {
  const Model& model = runtime.model();
  try {
    // Asked first, so that nobody is sent for a tokenizer that would be of no use.
    if (model.is_served()) model.served()->echo();
    model.vocabulary();
    scope_ = "text " + model.cache_scope();
  } catch (const ServerDown&) {
    throw;
  } catch (const std::runtime_error& error) {
    if (!model.is_served()) throw;
    log_warning(std::string("perplexity and entropy will be null: ") + error.what());
  }
}

Predictability PerplexityMeter::measure(std::string_view text) const {
  constexpr std::size_t kMaxTextTokens = 30'000;  // The paper's.
  if (scope_.empty()) return {.reason = "the server cannot score a text"};
  // T5's encoder gets an empty input, and its decoder's start token stands in for a BOS.
  const Vocabulary& vocabulary = runtime_->model().vocabulary();
  TokenIds ids = vocabulary.decoder_tokenizer != nullptr
                     ? vocabulary.decoder_tokenizer->opening_ids()
                     : TokenIds{vocabulary.eos_id.value_or(0)};
  std::ranges::copy(vocabulary.tokenizer->encode(text), std::back_inserter(ids));
  const std::size_t most = std::min(kMaxTextTokens, runtime_->model().max_tokens());
  const bool is_cut = ids.size() > most;
  if (is_cut) ids.resize(most);
  if (ids.size() < 2) return {.reason = "the text has too few tokens"};

  const ScoreRequest request{.prompt = {ids.front()}, .targets = {{ids.begin() + 1, ids.end()}}};
  try {
    const std::vector<double> means = runtime_->remembered(score_key(scope_, request), [&] {
      const TextMeasure measured = runtime_->scorer()->measure(request);
      return std::vector{measured.mean_logprob, measured.mean_entropy};
    });
    return {.perplexity = std::exp(-means.at(0)),
            .entropy = means.at(1),
            .reason = std::isnan(means[1]) ? "a server does not give all the logits" : "",
            .is_cut = is_cut};
  } catch (const PromptRefused& refusal) {
    return {.reason = refusal.what()};
  }
}

}  // namespace kgprobe
