#include "model/kernels/matmul.h"

#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "model/backends.h"
#include "model/kernels/packed_matrix.h"
#include "model/kernels/quantisation.h"
#include "model/random_rows.h"

// Highway emulates what a processor lacks, so each arithmetic's code runs on every machine.
namespace kgprobe {
namespace {

struct Shape {
  std::size_t rows;
  std::size_t inputs;
  std::size_t outputs;
};

constexpr auto kShapes = std::to_array<Shape>({{1, 1, 1},
                                               {2, 3, 5},
                                               {3, 64, 64},
                                               {4, 9, 24},
                                               {5, 17, 15},
                                               {6, 20, 80},
                                               {7, 65, 17},
                                               {8, 33, 48},
                                               {10, 191, 129},
                                               {13, 40, 96},
                                               {203, 700, 67}});

void for_each_shape(const std::function<void(const Shape&)>& action) {
  for_each_instruction_set([&] {
    for (const Shape& shape : kShapes) {
      SCOPED_TRACE(testing::Message() << shape.rows << "x" << shape.inputs << "x" << shape.outputs);
      action(shape);
    }
  });
}

PackedMatrix packed(Rows weights, Arithmetic arithmetic, std::vector<float> bias,
                    bool splits_off_directions = false, std::size_t threads = 1) {
  const auto read = [weights](std::size_t first, Rows rows) {
    for (std::size_t i = 0; i < rows.count; ++i)
      std::ranges::copy(weights[first + i], rows[i].data());
  };
  WeightArena arena;
  return {
      {weights.count, weights.width, read, std::move(bias), [] {}, splits_off_directions, threads},
      arithmetic,
      arena};
}

double plain_dot(std::span<const float> x, std::span<const float> weights) {
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += static_cast<double>(x[i]) * weights[i];
  return sum;
}

RandomRows rounded_to_eight_bits(RandomRows values) {
  for (std::size_t row = 0; row < values.rows().count; ++row) {
    for (float& value : values[row]) {
      int exponent = 0;
      const float fraction = std::frexp(value, &exponent);
      value = std::ldexp(std::nearbyint(fraction * 256), exponent - 8);
    }
  }
  return values;
}

void expect_plain_product(const Shape& shape, Arithmetic arithmetic, Write write) {
  RandomRows x(shape.rows, shape.inputs, 1);
  RandomRows weights(shape.outputs, shape.inputs, 2);
  RandomRows bias(1, shape.outputs, 3);
  RandomRows out(shape.rows, shape.outputs, 4);
  RandomRows expected = out;
  RandomRows plain_x = arithmetic == Arithmetic::kBfloat16 ? rounded_to_eight_bits(x) : x;
  RandomRows plain_weights =
      arithmetic == Arithmetic::kFloat32 ? weights : rounded_to_eight_bits(weights);
  for (std::size_t row = 0; row < shape.rows; ++row) {
    for (std::size_t n = 0; n < shape.outputs; ++n) {
      const float before = write == Write::kAdd ? out[row][n] : 0;
      expected[row][n] =
          static_cast<float>(before + bias[0][n] + plain_dot(plain_x[row], plain_weights[n]));
    }
  }
  const PackedMatrix matrix = packed(weights.rows(), arithmetic, {bias[0].begin(), bias[0].end()});
  OperandScratch scratch;
  multiply(matrix.prepare(x.rows(), scratch), matrix.panels(), out.rows(), write);
  EXPECT_THAT(out.all(), Pointwise(testing::FloatNear(3e-4), expected.all()));
}

TEST(Products, InFloat32AndBfloat16MatchPlainSums) {
  for_each_shape([](const Shape& shape) {
    for (const Arithmetic arithmetic :
         {Arithmetic::kFloat32, Arithmetic::kBfloat16, Arithmetic::kBfloat16InFloat32}) {
      expect_plain_product(shape, arithmetic, Write::kReplace);
      expect_plain_product(shape, arithmetic, Write::kAdd);
    }
  });
}

TEST(Packing, ByInputIsPackingTheTransposeByOutput) {
  for_each_shape([](const Shape& shape) {
    RandomRows weights(shape.outputs, shape.inputs, 1);
    RandomRows transposed(shape.inputs, shape.outputs, 2);
    for (std::size_t n = 0; n < shape.outputs; ++n) {
      for (std::size_t k = 0; k < shape.inputs; ++k) transposed[k][n] = weights[n][k];
    }
    std::vector<float> one(packed_size(shape.outputs, shape.inputs), 1);
    std::vector<float> other(one.size(), 2);
    pack_by_output(weights.rows(), one.data());
    pack_by_input(transposed.rows(), other.data());
    EXPECT_EQ(one, other);
  });
}

// Quantises the row into `words`, and replaces it with what the steps stand for.
Quantised quantise_both_ways(std::span<float> row, Side side, Arithmetic arithmetic, float* words) {
  const Quantised given = quantise(row, side, arithmetic, words);
  for (float& value : row) value = std::nearbyint(value * (1 / given.scale)) * given.scale;
  return given;
}

// Rows that match one another's signs, and so give the largest sums: flat ones, as for one sum in
// 16 bits, and sparse ones, as for one pair of products.
void plant_extremes(Rows rows) {
  constexpr auto kPeriods = std::to_array<std::size_t>({1, 1, 2, 4, 8, 32, 32});
  for (std::size_t row = 0; row < std::min(rows.count / 2, kPeriods.size()); ++row) {
    for (std::size_t i = 0; i < rows.width; ++i) {
      const bool is_set = i / 2 % kPeriods.at(row) == 0;
      rows[row][i] = is_set ? std::pow(-1.0F, static_cast<float>(row)) : 0;
    }
  }
}

void expect_plain_integer_product(const Shape& shape, Arithmetic arithmetic) {
  const std::size_t inputs = ((shape.inputs / kRotationBlock) + 1) * kRotationBlock;
  RandomRows x(shape.rows, inputs, 1);
  RandomRows weights(shape.outputs, inputs, 2);
  plant_extremes(x.rows());
  plant_extremes(weights.rows());

  RandomRows x_words(shape.rows, inputs / 4, 0);
  std::vector<float> x_scales(shape.rows);
  for (std::size_t row = 0; row < shape.rows; ++row) {
    x_scales[row] =
        quantise_both_ways(x[row], Side::kActivations, arithmetic, x_words[row].data()).scale;
  }
  const std::size_t depth = quantised_words(inputs, Side::kWeights, arithmetic);
  RandomRows words(shape.outputs, depth, 0);
  std::vector<float> scales(packed_size(shape.outputs, 1));
  std::vector<std::int32_t> sums(scales.size());
  for (std::size_t n = 0; n < shape.outputs; ++n) {
    const Quantised steps =
        quantise_both_ways(weights[n], Side::kWeights, arithmetic, words[n].data());
    scales[n] = steps.scale;
    sums[n] = steps.sum;
  }
  std::vector<float> panels(packed_size(shape.outputs, depth));
  pack_by_output(words.rows(), panels.data());

  RandomRows out(shape.rows, shape.outputs, 3);
  multiply({x_words.rows(), x_scales.data()},
           {panels.data(), depth, arithmetic, nullptr, scales.data(), sums.data()}, out.rows(),
           Write::kReplace);
  for (std::size_t row = 0; row < shape.rows; ++row) {
    for (std::size_t n = 0; n < shape.outputs; ++n) {
      ASSERT_NEAR(out[row][n], plain_dot(x[row], weights[n]), 3e-4);
    }
  }
}

TEST(Products, InInt8MatchPlainSumsOfTheRoundedNumbers) {
  for_each_shape([](const Shape& shape) {
    expect_plain_integer_product(shape, Arithmetic::kInt8);
    expect_plain_integer_product(shape, Arithmetic::kInt8InShorts);
  });
}

// The finest step that keeps each number, pair and 16-bit sum within its bound.
double plain_step(std::span<const float> row, Side side, Arithmetic arithmetic) {
  double step = 0;
  std::map<std::size_t, double> squares;
  for (std::size_t i = 0; i < row.size(); ++i) {
    step = std::max(step, std::abs(row[i]) / 127.0);
    if (arithmetic == Arithmetic::kInt8) continue;
    const double length = std::sqrt(squares[(i / 32 * 2) + (i / 2 % 2)] += row[i] * row[i]);
    step = std::max(step, length / (side == Side::kWeights ? 155 : 206));
    if (side == Side::kWeights) step = std::max(step, std::abs(row[i] + row[i ^ 1U]) / 127.0);
  }
  return step;
}

TEST(Quantising, TakesTheFinestStepThatCannotOverflow) {
  for_each_instruction_set([] {
    RandomRows rows(40, 192, 1);
    plant_extremes(rows.rows());
    std::vector<float> words(rows[0].size());
    for (std::size_t row = 0; row < rows.rows().count; ++row) {
      for (const Side side : {Side::kActivations, Side::kWeights}) {
        for (const Arithmetic arithmetic : {Arithmetic::kInt8, Arithmetic::kInt8InShorts}) {
          ASSERT_NEAR(quantise(rows[row], side, arithmetic, words.data()).scale,
                      plain_step(rows[row], side, arithmetic), 1e-7);
        }
      }
    }
  });
}

// With an offset in every channel, and one channel that is many times as large but matters no more.
RandomRows awkward_inputs(std::size_t rows, std::size_t inputs, float outlier, unsigned seed) {
  RandomRows x(rows, inputs, seed);
  for (std::size_t row = 0; row < rows; ++row) {
    for (float& value : x[row]) value += 20;
    x[row][0] *= outlier;
  }
  return x;
}

void expect_a_close_product(const Shape& shape, Arithmetic arithmetic, bool splits) {
  RandomRows weights(shape.outputs, shape.inputs, 1);
  // Smoothing's floors limit what it can even out alone.
  const float outlier = splits ? 1000 : 100;
  for (std::size_t n = 0; n < shape.outputs; ++n) weights[n][0] /= outlier;
  PackedMatrix matrix =
      packed(weights.rows(), arithmetic, std::vector<float>(shape.outputs, 7), splits);
  matrix.calibrate(awkward_inputs(100, shape.inputs, outlier, 2).rows());

  RandomRows x = awkward_inputs(shape.rows + 1, shape.inputs, outlier, 3);
  x[shape.rows][shape.inputs - 1] = NAN;
  RandomRows out(shape.rows + 1, shape.outputs, 4);
  OperandScratch scratch;
  multiply(matrix.prepare(x.rows(), scratch), matrix.panels(), out.rows(), Write::kReplace);
  for (std::size_t n = 0; n < shape.outputs; ++n) {
    ASSERT_TRUE(std::isnan(out[shape.rows][n]));
    for (std::size_t row = 0; row < shape.rows; ++row) {
      // A product's spread is the square root of the inputs.
      ASSERT_NEAR(out[row][n], 7 + plain_dot(x[row], weights[n]), 0.1 * std::sqrt(shape.inputs));
    }
  }
}

TEST(Products, InInt8SurviveAnOutlierChannelAndKeepANan) {
  for_each_shape([](const Shape& shape) {
    for (const bool splits : {false, true}) {
      expect_a_close_product(shape, Arithmetic::kInt8, splits);
      expect_a_close_product(shape, Arithmetic::kInt8InShorts, splits);
    }
  });
}

TEST(Packing, OnSeveralThreadsGivesTheSameProducts) {
  RandomRows weights(1000, 300, 1);
  RandomRows x(9, 300, 2);
  for (const Arithmetic arithmetic : {Arithmetic::kFloat32, Arithmetic::kInt8InShorts}) {
    const auto product = [&](std::size_t threads) {
      PackedMatrix matrix = packed(weights.rows(), arithmetic, {}, true, threads);
      if (matrix.needs_calibration()) matrix.calibrate(x.rows());
      RandomRows out(9, 1000, 3);
      OperandScratch scratch;
      multiply(matrix.prepare(x.rows(), scratch), matrix.panels(), out.rows(), Write::kReplace);
      return out.all();
    };
    EXPECT_EQ(product(3), product(1));
  }
}

TEST(Rotation, IsAHadamardMatrixOnEachRun) {
  for_each_instruction_set([] {
    RandomRows x(1, 2048 + 512 + 256 + 128 + 64, 1);
    RandomRows before = x;
    rotate_blocks(x[0]);
    for (std::size_t start = 0; const std::size_t run : {2048, 512, 256, 128, 64}) {
      for (std::size_t i = 0; i < run; ++i) {
        double sum = 0;
        for (std::size_t j = 0; j < run; ++j) {
          sum += std::popcount(i & j) % 2 == 0 ? before[0][start + j] : -before[0][start + j];
        }
        ASSERT_NEAR(x[0][start + i], sum, 1e-4);
        ASSERT_NEAR(rotation_gain(start + i, x[0].size()), std::sqrt(run), 1e-5);
      }
      start += run;
    }
  });
}

TEST(MainDirections, TakeAllOfASampleOfLowRankAndKeepProducts) {
  for_each_instruction_set([] {
    RandomRows causes(3, 64, 1);
    RandomRows mixes(20, 3, 2);
    RandomRows sample(20, 64, 3);
    for (std::size_t row = 0; row < 20; ++row) {
      for (std::size_t i = 0; i < 64; ++i) {
        sample[row][i] = 0;
        for (std::size_t j = 0; j < 3; ++j) sample[row][i] += mixes[row][j] * causes[j][i];
      }
    }
    const MainDirections directions(sample.rows());
    RandomRows along(2, MainDirections::kCount, 4);
    directions.split_off(causes[0], along[0].data());
    EXPECT_LT(plain_dot(causes[0], causes[0]), 1e-6);

    RandomRows pair(2, 64, 5);
    const double product = plain_dot(pair[0], pair[1]);
    for (const std::size_t i : {0, 1}) directions.split_off(pair[i], along[i].data());
    EXPECT_NEAR(plain_dot(pair[0], pair[1]) + plain_dot(along[0], along[1]), product, 1e-4);
  });
}

}  // namespace
}  // namespace kgprobe
