#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace kgprobe {

constexpr std::array<std::string_view, 3> kBands = {"low", "mid", "high"};
constexpr std::size_t kLowBand = 0;
constexpr std::size_t kMidBand = 1;
constexpr std::size_t kHighBand = 2;

/// The least and the greatest confidence in the mid band.
struct BandEdges {
  double low = 0.65;
  double high = 0.85;

  bool operator==(const BandEdges&) const = default;
};

constexpr std::size_t band_index(double confidence, const BandEdges& edges) {
  if (confidence < edges.low) return kLowBand;
  return confidence <= edges.high ? kMidBand : kHighBand;
}

constexpr std::string_view band_of(double confidence, const BandEdges& edges) {
  return kBands.at(band_index(confidence, edges));
}

}  // namespace kgprobe
