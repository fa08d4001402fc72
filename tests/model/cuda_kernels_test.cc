#include <c10/core/InferenceMode.h>

#include "base/random.h"
#include "kgprobe/model/machine.h"
#include "model/cuda/tile_plan.h"
#include "model/cuda/tuned_kernels.h"
#include "support/support.h"

namespace kgprobe::cuda {
namespace {

// The plain twin of each kernel is ATen's, on the CPU.
class CudaKernels : public testing::TestWithParam<std::tuple<at::ScalarType, int>> {
 protected:
  void SetUp() override {
    if (gpu_count() == 0) GTEST_SKIP() << "this needs a GPU, or the simulated card";
    const auto [type, head_width] = GetParam();
    if (type == at::kBFloat16 && !gpus_have_bfloat16("cuda")) GTEST_SKIP() << "the GPU is too old";
    kernels = make_tuned_kernels(std::make_shared<Program>(0, type, head_width), type);
  }

  c10::InferenceMode no_gradients;
  std::unique_ptr<Kernels> kernels;
};

TEST_P(CudaKernels, MatchTheirTwinsOnOddShapes) {
  const int widest = std::get<1>(GetParam());
  Random random(widest);
  const auto up_to = [&](std::size_t most) { return 1 + static_cast<int>(random.below(most)); };
  for (int trial = 0; trial < 8; ++trial) {
    // Every other trial is aligned, and so takes the wide loads.
    const int grain = trial % 2 == 0 ? 8 : 1;
    const CheckShape shape{.head_width = trial == 0 ? widest : grain * up_to(widest / grain),
                           .heads_per_key = trial == 1 ? 67 : up_to(7),
                           .width = std::int64_t{grain} * up_to(trial == 2 ? 600 : 70),
                           .activation = static_cast<Activation>(trial / 2),
                           .rows = trial == 1 ? 1 : up_to(70),
                           .hidden_width = std::int64_t{grain} * up_to(trial == 4 ? 400 : 40),
                           .vocabulary = up_to(trial == 3 ? 9000 : 300),
                           .margin = grain};
    EXPECT_EQ(find_difference(*kernels, shape), std::nullopt) << "trial " << trial;
  }
}

INSTANTIATE_TEST_SUITE_P(OfEachVariant, CudaKernels,
                         testing::Combine(testing::Values(at::kFloat, at::kBFloat16),
                                          testing::Values(32, 64, 128, 256)));

// The rows that each tile's list shows one query, by the rule that KeyRun states.
std::vector<int> rows_seen(const KeyLayout& layout, const TilePlan& plan, int member, int row,
                           int window) {
  std::vector<int> rows;
  const TileKeys tile = plan.tiles.at(member / plan.tile_size);
  for (int left = tile.count, next = tile.first_run; left > 0; left -= plan.runs[next++].count) {
    const KeyRun& run = plan.runs.at(next);
    for (int i = 0; i < run.count && run.first_query <= row && row < run.end_query; ++i) {
      const int behind = layout.positions[row] - run.position - i;
      if (behind >= 0 && (window == 0 || behind < window)) rows.push_back(run.first.row + i);
    }
  }
  return rows;
}

TEST(TilePlans, ShowEachQueryItsAncestorsOnce) {
  Random random(5);
  for (int trial = 0; trial < 40; ++trial) {
    std::vector<TokenIds> sequences(1 + random.below(12));
    for (TokenIds& sequence : sequences) {
      sequence.resize(1 + random.below(90));
      for (TokenId& token : sequence) token = random.below(12) == 0 ? 1 : 0;
    }
    TokenTrie trie;
    trie.add(sequences);
    const auto group = static_cast<int>(1 + random.below(7));
    const auto window = static_cast<int>(trial % 2 == 0 ? 0 : 1 + random.below(40));
    const KeyLayout layout = layout_of({.segments = {}, .trie = &trie});
    const TilePlan plan = plan_tiles(layout, 2, group, window);
    for (int member = 0; member < trie.size() * group; ++member) {
      std::vector<int> expected = trie.ancestors(member / group);
      expected.push_back(member / group);
      if (window > 0 && std::ssize(expected) > window)
        expected.erase(expected.begin(), expected.end() - window);
      ASSERT_EQ(rows_seen(layout, plan, member, member / group, window), expected);
    }
  }
}

}  // namespace
}  // namespace kgprobe::cuda
