#include "report/findings.h"

#include <fmt/format.h>

#include "base/strings.h"

namespace kgprobe {

std::string shortage_of(std::size_t items, std::string_view noun) {
  if (items >= kFewestQuestions) return "";
  return fmt::format("it takes {}, and has {}", counted(kFewestQuestions, noun), items);
}

bool Findings::admits(std::string_view topic, std::size_t questions, const std::string& damage) {
  const std::string reason = damage.empty() ? shortage_of(questions) : damage;
  if (reason.empty()) return true;
  sentences.insert(damage.empty() ? sentences.end() : sentences.begin(),
                   fmt::format("No finding on {}: {}.", topic, reason));
  if (!damage.empty()) urgent.insert(sentences.front());
  return false;
}

void Findings::in_short(std::string plain) {
  answered.insert(sentences.back());
  if (!plain.empty()) answer.push_back(std::move(plain));
}

std::string roughly(const Estimate& share) {
  // "0%" and "100%" would say never and always.
  const bool is_near_an_end =
      share.value > 0 && share.value < 1 && std::abs(share.value - 0.5) >= 0.495;
  return fmt::format("{:.{}f}%", 100 * share.value, is_near_an_end ? 1 : 0);
}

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
