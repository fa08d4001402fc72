#include "model/similarity.h"

#include <cmath>
#include <numeric>

namespace kgprobe {

double Similarity::between(ComparedText& first, const std::string& second) const {
  const auto dot = [](const auto& left, const auto& right) {
    return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
  };
  const std::vector<double> cosine = runtime_->remembered(
      Hasher().add(scope_).add(first.text).add(second).finish(), [&]() -> std::vector<double> {
        if (!first.embedding) first.embedding = runtime_->embedder().embed(first.text);
        const std::vector<double>& one = *first.embedding;
        const std::vector<double> other = runtime_->embedder().embed(second);
        if (one.empty() || one.size() != other.size()) return {};
        return {dot(one, other) / std::sqrt(dot(one, one) * dot(other, other))};
      });
  return cosine.empty() ? NAN : cosine.front();
}

}  // namespace kgprobe
