#pragma once

#include <string_view>
#include <vector>

#include "dataset/record_stream.h"
#include "studies/acceptance/bands.h"

namespace kgprobe {

/// Whether it is a probability for each of two or more choices.
bool is_distribution(const Json& value);
constexpr const char* kDistributionForm = "a probability for each choice, with a sum of 1";

std::vector<double> base_distribution(const Record& record);

/// The `stratify` stage: adds `band`, `band_edges`, `confidence` and `ranking`.
RecordStream stratify(RecordStream input, const BandEdges& edges);

}  // namespace kgprobe
