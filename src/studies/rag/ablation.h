#pragma once

#include "knowledge/passages.h"
#include "studies/rag/study.h"

namespace kgprobe::rag {

/// Some passages as sources, the sets of those that a method scores a reply with, and what it makes
/// of the scores. A mask has a 1 or a 0 for each source.
class Ablation {
 public:
  Ablation(Ranked passages, const OwnSettings& settings, std::uint64_t seed);

  const std::vector<std::string>& masks() const { return masks_; }
  /// The passages with only the mask's sources, a line each. One with none goes with its title.
  std::string masked(const std::string& mask) const;
  /// Adds the sources with their scores. `logprobs` are the reply's under each mask.
  void attribute(std::vector<double> logprobs, Attributed& result) const;

 private:
  struct Span {
    std::size_t passage = 0;
    std::size_t begin = 0;
    std::size_t size = 0;
  };

  Ranked passages_;
  Method method_;
  std::vector<Span> sources_;
  std::vector<std::string> masks_;
};

}  // namespace kgprobe::rag
