#pragma once

#include <fmt/format.h>

#include <deque>

#include "base/random.h"
#include "studies/acceptance/report/results.h"
#include "studies/kscope/report/sampled_unit.h"

namespace kgprobe {

/// The shipped records, as populations to draw studies from. What all of one's questions give is
/// the true value.
class Populations {
 public:
  explicit Populations(const Path& shipped);

  std::vector<Unit> scored;  ///< Flan-T5-small, SmolLM2, and the first with its controls.
  /// Flan-T5-small beside another model, and beside itself in another order.
  std::vector<std::array<Unit, 2>> pairs;
  /// Flan-T5-small, with its evidence for four ranks standing in for four retrievers.
  Unit retrieval;
  std::vector<SampledUnit> sampled;

 private:
  std::vector<Unit> read_scored(const Path& file);
  void make_retrieval();

  std::deque<Results> results_;
  std::deque<Condition> retrievers_;
};

constexpr auto kStudySizes = std::to_array<std::size_t>({10, 30, 100, 400});

/// With replacement. The same seed draws the same places from populations of one size.
template <typename AnyUnit>
auto draw_questions(const AnyUnit& population, std::size_t size, std::uint64_t seed) {
  Random random(seed);
  decltype(population.questions) drawn;
  for (std::size_t i = 0; i < size; ++i) {
    drawn.push_back(population.questions[random.below(population.questions.size())]);
    drawn.back().id = fmt::format("{:04}", i);
  }
  return drawn;
}

Unit draw_study(const Unit& population, std::size_t size, std::uint64_t seed);
SampledUnit draw_study(const SampledUnit& population, std::size_t size, std::uint64_t seed);

}  // namespace kgprobe
