#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace kgprobe {

std::vector<double> softmax(std::span<const double> scores);

/// Indices from the largest value down. Of equal values the earlier comes first.
std::vector<std::size_t> rank_descending(std::span<const double> values);

/// The index of the largest value; the earliest, if several are equal.
std::size_t argmax(std::span<const double> values);

}  // namespace kgprobe
