#pragma once

#include "studies/kscope/report/sampled_unit.h"

namespace kgprobe {

/// The first word of its own name, in lower case: "llama" for "meta-llama/Meta-Llama-3-8B".
std::string family_of(const std::string& model);
/// The parameters that a name states, as in "8B" or "135M"; NaN if it states none.
double stated_size(const std::string& model);
/// Its counted parameters, or else the stated ones.
double size_of(const SampledUnit& unit);

}  // namespace kgprobe
