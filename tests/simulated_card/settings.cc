#include <cstdlib>
#include <fstream>

#include "model/cuda/source.h"
#include "simulated_card/card.h"

namespace kgprobe::simulated {
namespace {

std::string text_of(const char* variable, const char* otherwise = "") {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : text;
}

[[noreturn]] void reject(const char* variable, const std::string& wanted) {
  std::fprintf(stderr, "simulated card: %s must be %s\n", variable, wanted.c_str());
  std::_Exit(2);
}

double number_of(const char* variable, double otherwise, int most = 1'000'000'000) {
  const std::string text = text_of(variable);
  if (text.empty()) return otherwise;
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (*end == '\0' && number >= 0 && number <= most) return number;
  reject(variable, "a number from 0 to " + std::to_string(most));
}

std::string fault_of(const char* variable) {
  std::string fault = text_of(variable);
  std::string known = " launch illegal-address cublas-memory ";
  cuda::for_each_kernel(
      [&]<typename Arguments>(const Arguments&) { known.append(Arguments::kName) += ' '; });
  if (!fault.empty() && known.find(' ' + fault + ' ') == std::string::npos)
    reject(variable, "one of:" + known);
  return fault;
}

std::string file_of(const char* variable) {
  std::string file = text_of(variable);
  if (!file.empty() && !std::ofstream(file, std::ios::app))
    reject(variable, "a file that can be written");
  return file;
}

}  // namespace

const Settings& settings() {
  static const Settings kSettings{
      .gpus = text_of("CUDA_VISIBLE_DEVICES", "all").empty()
                  ? 0
                  : static_cast<int>(number_of("KGPROBE_SIMULATED_GPUS", 1, kMaxGpus)),
      .capability = static_cast<int>(number_of("KGPROBE_SIMULATED_SM", 90)),
      .bytes = static_cast<std::size_t>(1e9 * number_of("KGPROBE_SIMULATED_GB", 80)),
      .is_dry = number_of("KGPROBE_SIMULATED_DRY", 0) != 0,
      .fault = fault_of("KGPROBE_SIMULATED_FAULT"),
      .taken_bytes = static_cast<std::size_t>(1e9 * number_of("KGPROBE_SIMULATED_TAKEN_GB", 0)),
      .taken_passes = static_cast<std::size_t>(number_of("KGPROBE_SIMULATED_TAKEN_PASSES", 1e9)),
      .counts_file = file_of("KGPROBE_DEVICE_COUNTS")};
  return kSettings;
}

}  // namespace kgprobe::simulated
