#include <algorithm>

#include "analysis/comparison.h"
#include "coverage/simulations.h"
#include "studies/acceptance/report/effects.h"
#include "studies/acceptance/report/tables.h"
#include "studies/kscope/report/tables.h"

namespace kgprobe {
namespace {

bool heads(Random& random) { return random.below(2) == 0; }

// Bands and ranks are shuffled, the base and the conditions change places by a coin's toss, and
// so do the answers under gold. Every effect is then at the very edge of what its claim needs.
void remove_effects(QuestionResult& question, Random& random) {
  question.band = random.below(kBands.size());
  std::vector<Outcome*> rivals;
  const Outcome base = question.base;
  const bool swaps = heads(random);
  const Outcome* noise = question.find(make_condition("noise", 10));
  const std::vector<double> noisy = noise->probs;
  for (Outcome& outcome : question.outcomes) {
    const Condition& condition = *outcome.condition;
    if (condition.is("rival")) rivals.push_back(&outcome);
    if (condition.is("noise") || condition.is("support"))
      outcome.probs = swaps ? base.probs : noisy;
    if (condition.targets_the_answer()) outcome.is_correct = heads(random);
  }
  if (swaps) question.base.probs = noisy;
  for (std::size_t left = rivals.size(); left > 1; --left) {
    Outcome& other = *rivals[random.below(left)];
    std::swap(*rivals[left - 1], other);
    std::swap(rivals[left - 1]->condition, other.condition);
  }
}

bool has_verdict(const Claims& claims) {
  const double alpha = corrected_alpha({&claims, 1});
  return std::ranges::any_of(claims, [&](const Claim& claim) {
    // This one says that there is no effect.
    return claim.text != "More noise does no more" &&
           claim.verdict(alpha) != Verdict::kInconclusive;
  });
}

bool claims_falsely(const Populations& populations, std::size_t size, std::uint64_t seed) {
  Unit study = draw_study(populations.scored.front(), size, seed);
  Random random(~seed);
  for (QuestionResult& question : study.questions) remove_effects(question, random);
  return has_verdict(test_claims(study));
}

bool kscope_claims_falsely(const Populations& populations, std::size_t size, std::uint64_t seed) {
  const SampledUnit& population = *std::ranges::max_element(
      populations.sampled, {}, [](const SampledUnit& one) { return one.contexts.size(); });
  SampledUnit study = draw_study(population, size, seed);
  Random random(~seed);
  for (SampledQuestion& question : study.questions) {
    std::vector<std::optional<Status>> statuses;
    statuses.reserve(question.contexts.size());
    for (const auto& entry : question.contexts) statuses.push_back(entry.second.status);
    random.shuffle(statuses);
    for (std::size_t i = 0; auto& entry : question.contexts) entry.second = {statuses[i++]};
  }
  return has_verdict(test_claims(study, {&study, 1}));
}

bool compares_falsely(const Populations& populations, std::size_t size, std::uint64_t seed) {
  Unit a = draw_study(populations.pairs.front()[0], size, seed);
  Unit b = draw_study(populations.pairs.front()[1], size, seed);
  Random random(~seed);
  for (std::size_t i = 0; i < size; ++i) {
    if (heads(random)) std::swap(a.questions[i], b.questions[i]);
  }
  std::vector<Table> tables = compare_units(a, b);
  name_larger_sides(tables);
  return std::ranges::any_of(tables, [](const Table& table) {
    return std::ranges::any_of(table.sections.front().rows, [](const Row& row) {
      return row.back().label == "A" || row.back().label == "B";
    });
  });
}

bool finds_false_cutoff(const Populations& populations, std::size_t size, std::uint64_t seed) {
  Unit study = draw_study(populations.retrieval, size, seed);
  Random random(~seed);
  for (QuestionResult& question : study.questions) {
    if (heads(random)) std::swap(question.base.is_correct, question.outcomes[1].is_correct);
  }
  return shows_a_cutoff(
      retrieval_cutoff(Cases(study, *study.questions.front().outcomes[1].condition)),
      kVerdictAlpha);
}

}  // namespace

bool false_findings_are_rare(const Populations& populations, std::size_t studies) {
  const double slack =
      studies >= kFullStudies ? 0 : 2 * std::sqrt(0.05 * 0.95 / static_cast<double>(studies));
  bool is_fine = true;
  fmt::print("\n| Reports that claim an effect where there is none (%) | 10 | 30 | 100 | 400 |\n");
  for (const auto& [name, errs] : {std::pair{"The first study's claims", &claims_falsely},
                                   {"KScope's claims", &kscope_claims_falsely},
                                   {"`compare`", &compares_falsely},
                                   {"A cut-off for retrieval", &finds_false_cutoff}}) {
    fmt::print("| {} |", name);
    for (const std::size_t size : kStudySizes) {
      double errors = 0;
      for (std::uint64_t seed = 0; seed < studies; ++seed)
        errors += errs(populations, size, seed) ? 1 : 0;
      const double rate = errors / static_cast<double>(studies);
      fmt::print(" {:.1f} |", 100 * rate);
      is_fine &= rate <= kAlpha + slack;
    }
    fmt::print("\n");
  }
  return is_fine;
}

}  // namespace kgprobe
