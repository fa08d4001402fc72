// Prints the GFLOP/s of kgprobe's own float32 matrix product on one core.
// Usage: kgprobe_matrix_rate ROWS INPUTS OUTPUTS SECONDS

#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>

#include "model/kernels/matmul.h"

namespace kgprobe {
namespace {

Rows filled(Scratch& memory, std::size_t count, std::size_t width) {
  const Rows rows = memory.rows(count, width);
  for (std::size_t i = 0; i < count * rows.stride; ++i)
    rows.data[i] = static_cast<float>(i % 97) / 97;
  return rows;
}

double gigaflops(std::size_t rows, std::size_t inputs, std::size_t outputs, double seconds) {
  std::array<Scratch, 4> memory;
  const Rows x = filled(memory[0], rows, inputs);
  const Rows out = filled(memory[1], rows, outputs);
  float* packed = memory[2].floats(packed_size(outputs, inputs));
  pack_by_output(filled(memory[3], outputs, inputs), packed);

  const auto start = std::chrono::steady_clock::now();
  double elapsed = 0;
  double operations = 0;
  while (elapsed < seconds) {
    multiply(x, packed, out, Write::kReplace);
    operations += 2 * static_cast<double>(rows * inputs * outputs);
    elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  return operations / elapsed / 1e9;
}

}  // namespace
}  // namespace kgprobe

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  std::cout << kgprobe::gigaflops(std::stoul(argv[1]), std::stoul(argv[2]), std::stoul(argv[3]),
                                  std::stod(argv[4]))
            << '\n';
}
