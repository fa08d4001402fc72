#pragma once

#include "dataset/record.h"

// The data sets whose contexts are nested in ways of their own.
namespace kgprobe {

void lift_pubmedqa(Record& record);
void lift_hotpotqa(Record& record);
void lift_hemonc(Record& record);
void lift_flashrag(Record& record);

/// Turns the lists of retrieved passages in these columns into `passages`, or for an open question
/// into the contexts "gold", "noisy" and "unhelpful".
void lift_retrieved(Record& record, const std::vector<std::string>& columns);

}  // namespace kgprobe
