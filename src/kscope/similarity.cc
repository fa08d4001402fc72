#include "kscope/similarity.h"

#include <cmath>
#include <numeric>

namespace kgprobe {

Similarity::Similarity(const ModelSpec& embedder, const ModelOptions& options)
    : cache_(options.cache_folder, embedder.name),
      embedder_(share_embedder(embedder, options)),
      scope_("similarity " + embedder_->cache_scope()) {}

double Similarity::between(ComparedText& first, const std::string& second) {
  const Hash128 key = Hasher().add(scope_).add(first.text).add(second).finish();
  if (const auto cached = cache_.find(key)) return cached->front();
  if (!first.embedding) first.embedding = embedder_->embed(first.text);
  const std::vector<double>& one = *first.embedding;
  const std::vector<double> other = embedder_->embed(second);
  if (one.empty() || one.size() != other.size()) return NAN;
  const auto dot = [](const auto& left, const auto& right) {
    return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
  };
  const std::vector<double> cosine = {dot(one, other) /
                                      std::sqrt(dot(one, one) * dot(other, other))};
  cache_.store({&key, 1}, {&cosine, 1});
  return cosine.front();
}

}  // namespace kgprobe
