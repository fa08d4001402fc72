#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "kgprobe/dataset/record_stream.h"

namespace kgprobe {

constexpr std::array<std::string_view, 3> kBands = {"low", "mid", "high"};

/// The least and the greatest confidence in the mid band.
struct BandEdges {
  double low = 0.65;
  double high = 0.85;
};

std::string_view band_of(double confidence, const BandEdges& edges);

/// `value`, found at `field` of the record, as a probability for each of two or more choices.
std::vector<double> read_distribution(const Record& record, const Json& value,
                                      std::string_view field);
std::vector<double> base_distribution(const Record& record);

/// The `stratify` stage: adds `band`, `band_edges`, `confidence` and `ranking`.
RecordStream stratify(RecordStream input, const BandEdges& edges);

}  // namespace kgprobe
