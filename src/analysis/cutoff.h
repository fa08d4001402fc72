#pragma once

#include "analysis/unit.h"

// Retrieving only for the questions that a model is unsure of.
namespace kgprobe {

struct RetrievalCase {
  std::size_t slot = 0;   ///< Its question's, in its unit.
  double confidence = 0;  ///< Without passages.
  double gain = 0;        ///< 1 if they corrected the answer, and -1 if they broke it.
};

/// The base confidence up to which retrieving gains the most: 0 for never, and 1 for always.
Estimate retrieval_cutoff(std::span<const RetrievalCase> cases);
/// Whether both never and always retrieving are ruled out.
bool shows_a_cutoff(const Estimate& cutoff, double alpha);

struct FittedCutoff {
  Estimate cutoff;
  // These two are held out, with the cut-off fitted on nine tenths.
  Estimate retrieved;
  Estimate gain;
  double own_gain = 0;  ///< On the questions that it was fitted on.
};

FittedCutoff fit_cutoff(const std::vector<RetrievalCase>& cases, const UnitHead& unit);

}  // namespace kgprobe
