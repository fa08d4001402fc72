#include "kgprobe/model/text_gauge.h"

#include "kgprobe/base/log.h"
#include "model/served_model.h"

namespace kgprobe {
namespace {

constexpr std::size_t kMostTokens = 30'000;  // The paper's.

}  // namespace

TextGauge::TextGauge(const ModelSpec& spec, const ModelOptions& options) : name_(spec.name) {
  try {
    const Model& model = model_.emplace(spec, options);
    // Asked first, so that nobody is sent for a tokenizer that would be of no use.
    if (model.is_served()) model.served()->echo();
    model.vocabulary();
    name_ = model.name();
    cache_ = std::make_unique<ScoreCache>(options.cache_folder, name_);
    scope_ = "text " + model.cache_scope();
  } catch (const ServerDown&) {
    throw;
  } catch (const std::runtime_error& error) {
    if (!spec.server) throw;
    model_.reset();
    log_warning(std::string("perplexity and entropy will be null: ") + error.what());
  }
}

Scorer& TextGauge::scorer(const Model& model) {
  const std::scoped_lock lock(loading_);
  if (!scorer_) {
    model.log_loading();
    scorer_ = model.load_scorer();
  }
  return *scorer_;
}

Surprise TextGauge::measure(std::string_view text) {
  if (!model_) return {.reason = "the server cannot score a text"};
  // T5's encoder gets an empty input, and its decoder's start token stands in for a BOS.
  const Vocabulary& vocabulary = model_->vocabulary();
  TokenIds ids = vocabulary.decoder_tokenizer != nullptr
                     ? vocabulary.decoder_tokenizer->opening_ids()
                     : TokenIds{vocabulary.eos_id.value_or(0)};
  std::ranges::copy(vocabulary.tokenizer->encode(text), std::back_inserter(ids));
  const std::size_t most = std::min(kMostTokens, model_->max_tokens());
  const bool is_cut = ids.size() > most;
  if (is_cut) ids.resize(most);
  if (ids.size() < 2) return {.reason = "the text has too few tokens"};

  const ScoreRequest request{.prompt = {ids.front()}, .targets = {{ids.begin() + 1, ids.end()}}};
  const Hash128 key = score_key(scope_, request);
  Logprobs means = cache_->find(key).value_or(Logprobs());
  if (means.size() != 2) {
    try {
      const TextMeasure measured = scorer(*model_).measure(request);
      means = {measured.mean_logprob, measured.mean_entropy};
    } catch (const PromptRefused& refusal) {
      return {.reason = refusal.what()};
    }
    cache_->store({&key, 1}, {&means, 1});
  }
  return {.perplexity = std::exp(-means[0]),
          .entropy = means[1],
          .reason = std::isnan(means[1]) ? "a server does not give all the logits" : "",
          .is_cut = is_cut};
}

}  // namespace kgprobe
