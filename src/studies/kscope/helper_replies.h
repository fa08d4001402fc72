#pragma once

#include <functional>

#include "model/responder.h"

namespace kgprobe {

/// The room that a thought gets, beyond that of the answer after it.
constexpr std::size_t kThoughtTokens = 4096;

/// Whether a brief reply can be asked for as one line. Only T5's can, since it writes no more; any
/// other model's first line may be a thought, a greeting or the start of a list.
bool writes_one_line(const Model& model);

/// A writer's or a judge's replies, without their thoughts. One that was cut off before it said
/// anything, or anything that `is_enough`, is asked for again with room to think.
std::vector<Reply> ask_helper(Responder& helper, std::vector<SampleRequest> requests,
                              const std::function<bool(std::string_view)>& is_enough = {});

/// The first line that says something, without the list marker, label and quotation marks that
/// models like to add. Empty if there is none, or it was cut off.
std::string bare_line(const Reply& reply);

}  // namespace kgprobe
