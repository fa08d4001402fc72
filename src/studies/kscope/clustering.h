#pragma once

#include "studies/kscope/fields.h"
#include "studies/kscope/judge.h"
#include "studies/kscope/response_sampler.h"

namespace kgprobe {

struct OpenQuestion {
  std::string question;
  std::vector<std::string> accepted;
  bool is_short = false;  ///< Whether the answer was asked for alone, with no steps before it.
};

/// Reads the responses, and makes those that hold an answer valid, each with its cluster. The judge
/// may be null. Nothing if one of its verdicts is missing, since either reading of that could
/// change the status.
std::optional<std::vector<Cluster>> cluster_answers(std::vector<Response>& responses,
                                                    const OpenQuestion& question, Judge* judge);

}  // namespace kgprobe
