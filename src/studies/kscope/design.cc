#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/lists.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "studies/kscope/sample.h"

namespace kgprobe {

// The last step needs 2^-n to be under alpha / 2.
std::size_t fewest_responses(const StatusOptions& test) {
  return static_cast<std::size_t>(std::log2(2 / std::max(test.alpha, 1e-300))) + 1;
}

void require_enough_samples(std::size_t samples, const StatusOptions& test) {
  if (samples >= fewest_responses(test)) return;
  throw InputError(fmt::format(
      "{} can never pass the status test at alpha {}, whatever the model knows; give --samples {} "
      "at the very least, and 100 as the paper does",
      counted(samples, "response"), test.alpha, fewest_responses(test)));
}

void require_passable_test(const Record& record, std::size_t choices,
                           const SampleOptions& options) {
  Tally unanimous{.counts = Counts(choices), .right = {0}};
  unanimous.counts.front() = options.samples;
  if (StatusTest(options.test).run(unanimous).status == Status::kConsistentCorrect) return;
  record.reject(fmt::format(
      "with {} choices, the rule {} would not call even {} equal responses consistent; raise "
      "--samples, or use --rule stepdown",
      choices, name_of(options.test.rule, kRuleNames), options.samples));
}

bool repeats_greedily(std::size_t wordings, std::size_t choices, const SampleOptions& options) {
  constexpr double kAsGoodAsGreedy = 0.01;
  const std::size_t orders =
      options.order == OptionOrder::kRotated ? std::max<std::size_t>(choices, 1) : 1;
  return std::min(options.temperature, options.top_p) <= kAsGoodAsGreedy &&
         options.samples > std::min<std::size_t>(wordings, options.wordings) * orders;
}

void require_real_sample(std::size_t wordings, std::size_t choices, const SampleOptions& options) {
  if (!repeats_greedily(wordings, choices, options)) return;
  throw InputError(fmt::format(
      "greedy responses to one prompt are copies, not a sample, and {} would repeat a prompt; "
      "raise --temperature and --top-p, or give a wording for each with --paraphrases",
      counted(options.samples, "response")));
}

}  // namespace kgprobe
