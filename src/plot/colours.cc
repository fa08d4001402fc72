#include <algorithm>
#include <array>
#include <span>

#include "plot/canvas.h"

namespace kgprobe::plot {
namespace {

// With grey for their yellow, which is lost on white.
constexpr std::array<unsigned, 8> kOkabeIto = {0x0072B2, 0xD55E00, 0x009E73, 0xE69F00,
                                               0xCC79A7, 0x56B4E9, 0x000000, 0x999999};
constexpr std::array<unsigned, 9> kViridis = {0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C,
                                              0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725};
constexpr std::array<unsigned, 5> kOrangeToBlue = {0x9C3F00, 0xE69F00, 0xF7F7F7, 0x56B4E9,
                                                   0x004A7C};

Colour from_hex(unsigned hex) {
  const auto channel = [&](unsigned shift) { return ((hex >> shift) & 0xFFU) / 255.0; };
  return {channel(16), channel(8), channel(0)};
}

Colour along(std::span<const unsigned> stops, double share) {
  const double position = std::clamp(share, 0.0, 1.0) * static_cast<double>(stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  const double past = position - static_cast<double>(below);
  const Colour from = from_hex(stops[below]);
  const Colour to = from_hex(stops[below + 1]);
  return {std::lerp(from.red, to.red, past), std::lerp(from.green, to.green, past),
          std::lerp(from.blue, to.blue, past)};
}

}  // namespace

Colour distinct_colour(std::size_t index) {
  return from_hex(kOkabeIto.at(index % kOkabeIto.size()));
}

Colour ordered_colour(std::size_t index, std::size_t count) {
  // Short of its lightest yellow.
  constexpr double kSpan = 0.88;
  return along(kViridis, kSpan * static_cast<double>(index) /
                             static_cast<double>(std::max<std::size_t>(count, 2) - 1));
}

Colour heat_colour(double value, const Range& range) {
  if (range.low >= 0) return along(kViridis, (value - range.low) / (range.high - range.low));
  return along(kOrangeToBlue, 0.5 + (0.5 * value / std::max(-range.low, range.high)));
}

Colour contrast_to(const Colour& colour) {
  const double luma = (0.299 * colour.red) + (0.587 * colour.green) + (0.114 * colour.blue);
  return luma > 0.5 ? kInk : kPaper;
}

}  // namespace kgprobe::plot
