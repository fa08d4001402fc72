#include "report/findings.h"

#include <fmt/format.h>

#include "kgprobe/base/strings.h"

namespace kgprobe {

std::string in_words(const Estimate& estimate, std::string_view unit) {
  const auto number = [](double share) {
    return replace_all(fmt::format("{:.1f}", 100 * share), "-0.0", "0.0");
  };
  const Interval interval = estimate.interval();
  return number(estimate.value) + std::string(unit) +
         (std::isnan(interval.low)
              ? ""
              : fmt::format(" ({} to {})", number(interval.low), number(interval.high)));
}

}  // namespace kgprobe
