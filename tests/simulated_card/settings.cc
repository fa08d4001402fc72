#include <algorithm>
#include <cstdlib>

#include "simulated_card/card.h"

namespace kgprobe::simulated {
namespace {

std::string text_of(const char* variable, const char* otherwise = "") {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : text;
}

double number_of(const char* variable, double otherwise) {
  const std::string text = text_of(variable);
  if (text.empty()) return otherwise;
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (*end == '\0' && number >= 0 && number <= 1e9) return number;
  std::fprintf(stderr, "simulated card: %s must be a number, not \"%s\"\n", variable, text.c_str());
  std::_Exit(2);
}

}  // namespace

const Settings& settings() {
  static const Settings kSettings{
      .gpus = text_of("CUDA_VISIBLE_DEVICES", "all").empty()
                  ? 0
                  : std::min(static_cast<int>(number_of("KGPROBE_SIMULATED_GPUS", 1)), kMaxGpus),
      .capability = static_cast<int>(number_of("KGPROBE_SIMULATED_SM", 90)),
      .bytes = static_cast<std::size_t>(1e9 * number_of("KGPROBE_SIMULATED_GB", 80)),
      .is_dry = number_of("KGPROBE_SIMULATED_DRY", 0) != 0,
      .fault = text_of("KGPROBE_SIMULATED_FAULT"),
      .taken_bytes = static_cast<std::size_t>(1e9 * number_of("KGPROBE_SIMULATED_TAKEN_GB", 0)),
      .taken_passes = static_cast<std::size_t>(number_of("KGPROBE_SIMULATED_TAKEN_PASSES", 1e9)),
      .counts_file = text_of("KGPROBE_DEVICE_COUNTS")};
  return kSettings;
}

}  // namespace kgprobe::simulated
