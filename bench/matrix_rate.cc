// Prints the GFLOP/s of kgprobe's own matrix product on one core, with both sides made ready.
// Usage: kgprobe_matrix_rate DTYPE ROWS INPUTS OUTPUTS SECONDS

#include <chrono>
#include <iostream>
#include <string>

#include "model/kernels/packed_matrix.h"

namespace kgprobe {
namespace {

void fill(std::size_t first, Rows rows) {
  for (std::size_t row = 0; row < rows.count; ++row) {
    for (std::size_t i = 0; i < rows.width; ++i) {
      rows[row][i] = static_cast<float>((((first + row) * 31) + i) % 97) / 97;
    }
  }
}

double gigaflops(Arithmetic arithmetic, std::size_t rows, std::size_t inputs, std::size_t outputs,
                 double seconds) {
  std::array<Scratch, 2> memory;
  const Rows x = memory[0].rows(rows, inputs);
  const Rows out = memory[1].rows(rows, outputs);
  fill(0, x);
  WeightArena arena;
  PackedMatrix matrix({.outputs = outputs, .inputs = inputs, .read = fill}, arithmetic, arena);
  if (matrix.needs_calibration()) matrix.calibrate(x);
  OperandScratch scratch;
  const Operand operand = matrix.prepare(x, scratch);

  const auto start = std::chrono::steady_clock::now();
  double elapsed = 0;
  double operations = 0;
  while (elapsed < seconds) {
    multiply(operand, matrix.panels(), out, Write::kReplace);
    operations += 2 * static_cast<double>(rows * inputs * outputs);
    elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  return operations / elapsed / 1e9;
}

}  // namespace
}  // namespace kgprobe

int main(int argc, char** argv) {
  if (argc != 6) return 2;
  std::cout << kgprobe::gigaflops(kgprobe::best_arithmetic(argv[1]), std::stoul(argv[2]),
                                  std::stoul(argv[3]), std::stoul(argv[4]), std::stod(argv[5]))
            << '\n';
}
