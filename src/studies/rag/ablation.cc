#include "studies/rag/ablation.h"

#include "base/random.h"
#include "stats/lasso.h"
#include "text/sentences.h"

namespace kgprobe::rag {
namespace {

// ContextCite's: a lasso on the logit of the reply's probability, for each of its tokens.
std::vector<double> surrogate_weights(std::span<const std::string> masks,
                                      std::span<const double> logprobs, double tokens) {
  constexpr double kPenalty = 0.01;
  constexpr double kSurest = -1e-7;  // Float32 rounds anything surer to 0, which has no logit.
  const std::vector<double> logits = mapped(logprobs, [&](double logprob) {
    logprob = std::min(logprob, kSurest);
    return (logprob - std::log(-std::expm1(logprob))) / tokens;
  });
  std::vector<std::vector<double>> columns(masks.front().size());
  for (const std::string& mask : masks) {
    for (std::size_t i = 0; i < mask.size(); ++i) columns[i].push_back(mask[i] == '1' ? 1 : 0);
  }
  return mapped(fit_lasso(std::move(columns), logits, kPenalty),
                [&](double weight) { return weight * tokens; });
}

}  // namespace

Ablation::Ablation(Ranked passages, const OwnSettings& settings, std::uint64_t seed)
    : passages_(std::move(passages)), method_(settings.attribution) {
  for (std::size_t i = 0; i < passages_.size(); ++i) {
    const std::string_view text = passages_[i].text;
    for (const std::string_view part :
         settings.sources == SourceKind::kSentences ? split_sentences(text) : std::vector{text})
      sources_.push_back({i, static_cast<std::size_t>(part.data() - text.data()), part.size()});
  }
  const bool is_random = method_ == Method::kSurrogate;
  masks_.assign(is_random ? settings.masks : sources_.size(), std::string(sources_.size(), '1'));
  Random random(seed);
  for (std::size_t i = 0; i < masks_.size(); ++i) {
    for (std::size_t source = 0; source < sources_.size(); ++source) {
      if (is_random ? random.below(2) == 0 : source == i) masks_[i][source] = '0';
    }
  }
}

std::string Ablation::masked(const std::string& mask) const {
  std::vector<std::string> kept(passages_.size());
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const Span& source = sources_[i];
    if (mask[i] == '1')
      kept[source.passage].append(passages_[source.passage].text, source.begin, source.size);
  }
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const RankedPassage& whole = passages_[i];
    if (kept[i].empty()) continue;
    const std::string title = whole.line.substr(0, whole.line.size() - whole.text.size());
    lines.push_back(kept[i] == whole.text
                        ? whole.line
                        : title + std::string(trim_white_space(kept[i], Ends::kEnd)));
  }
  return join(lines, "\n");
}

void Ablation::attribute(std::vector<double> logprobs, Attributed& result) const {
  const std::vector<double> scores =
      method_ == Method::kSurrogate && !sources_.empty()
          ? surrogate_weights(masks_, logprobs, static_cast<double>(result.tokens))
          : mapped(logprobs, [&](double without) { return result.logprob.value_or(0) - without; });
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const Span& source = sources_[i];
    const RankedPassage& passage = passages_[source.passage];
    const std::string text = passage.text.substr(source.begin, source.size);
    result.sources.push_back({source.passage, passage.title, std::string(trim_white_space(text)),
                              scores[i], passage.is_gold});
  }
  if (method_ != Method::kSurrogate) return;
  result.masks = masks_;
  result.mask_logprobs = std::move(logprobs);
}

}  // namespace kgprobe::rag
