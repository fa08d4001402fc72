#pragma once

#include "kscope/drawing.h"

namespace kgprobe {

/// Open answers that mean the same.
struct Cluster {
  std::string text;  ///< The shortest of them.
  bool is_correct = false;
};

struct OpenQuestion {
  std::string question;
  std::vector<std::string> accepted;
  bool is_short = false;  ///< Whether a response with no tag is itself the answer.
};

/// Reads the responses that are still invalid, and makes those that hold an answer valid, each with
/// its cluster. With a null judge, answers are the same if their normalised texts are.
std::vector<Cluster> cluster_answers(std::vector<Response>& responses, const OpenQuestion& question,
                                     Responder* judge);

}  // namespace kgprobe
