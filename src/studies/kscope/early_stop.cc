#include <algorithm>
#include <numeric>

#include "studies/kscope/status.h"

namespace kgprobe {
namespace {

constexpr std::size_t kMaxEndings = 100'000;
constexpr std::size_t kLeastDraws = 4;
constexpr std::size_t kNoOption = SIZE_MAX;

// Every way to add valid responses to a tally. Invalid ones only ever lead towards absent, so the
// case where all the rest are invalid stands for them.
class Endings {
 public:
  Endings(const Tally& tally, StatusTest& test)
      : test_(&test),
        ending_(tally),
        status_(test.run(tally).status),
        alike_(tally.counts.size(), kNoOption) {
    // Wrong options with equal counts can trade places, unless that moves one past a right option:
    // the published rules break ties by order.
    const auto side = [&](std::size_t option) {
      if (std::ranges::count(tally.right, option) > 0)
        return -1 - static_cast<std::ptrdiff_t>(option);
      if (test.options().rule == Rule::kStepdown) return std::ptrdiff_t{0};
      return std::ranges::count_if(tally.right, [&](std::size_t right) { return right < option; });
    };
    for (std::size_t option = 0; option < alike_.size(); ++option) {
      for (std::size_t before = 0; before < option; ++before) {
        if (tally.counts[before] == tally.counts[option] && side(before) == side(option))
          alike_[option] = before;
      }
    }
  }

  bool all_agree(std::size_t option, std::size_t remaining) {
    if (option == alike_.size())
      return ++tried_ <= kMaxEndings && test_->run(ending_).status == status_;
    std::size_t& count = ending_.counts[option];
    const std::size_t before = count;
    const std::size_t most =
        std::min(before + remaining,
                 alike_[option] == kNoOption ? kNoOption : ending_.counts[alike_[option]]);
    bool agree = true;
    for (; agree && count <= most; ++count)
      agree = all_agree(option + 1, remaining - (count - before));
    count = before;
    return agree;
  }

 private:
  StatusTest* test_;
  Tally ending_;
  Status status_;
  std::vector<std::size_t>
      alike_;  // For each option, an earlier one that it can trade places with.
  std::size_t tried_ = 0;
};

}  // namespace

bool EarlyStop::survives_extremes(const Tally& tally, std::size_t remaining) {
  const Status status = test_.run(tally).status;
  Tally ending = tally;
  const auto survives = [&](std::size_t& count) {
    count += remaining;
    const bool is_same = test_.run(ending).status == status;
    count -= remaining;
    return is_same;
  };
  return survives(ending.invalid) && std::ranges::all_of(ending.counts, survives);
}

bool EarlyStop::is_settled(const Tally& tally, std::size_t remaining) {
  const std::scoped_lock lock(mutex_);
  const std::size_t responses =
      std::reduce(tally.counts.begin(), tally.counts.end(), tally.invalid);
  if (remaining == 0 || test_.is_mostly_invalid(tally.invalid, responses + remaining)) return true;
  if (!survives_extremes(tally, remaining)) return false;
  Counts key = {tally.counts.size(), tally.invalid, remaining};
  key.insert(key.end(), tally.counts.begin(), tally.counts.end());
  key.insert(key.end(), tally.right.begin(), tally.right.end());
  const auto known = known_.find(key);
  if (known != known_.end()) return known->second;
  return known_[key] = Endings(tally, test_).all_agree(0, remaining);
}

// As many as it would take if they all went to the leading option.
std::size_t EarlyStop::next_draws(const Tally& tally, std::size_t remaining) {
  const std::scoped_lock lock(mutex_);
  Tally hoped = tally;
  std::size_t& leader = *std::ranges::max_element(hoped.counts);
  std::size_t& growing = hoped.invalid > leader ? hoped.invalid : leader;
  for (std::size_t draws = 1; draws < remaining; ++draws) {
    ++growing;
    if (draws >= kLeastDraws && survives_extremes(hoped, remaining - draws)) return draws;
  }
  return remaining;
}

}  // namespace kgprobe
