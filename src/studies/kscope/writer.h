#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "model/responder.h"

namespace kgprobe {

/// The model that writes paraphrases, distractors and summaries. It is opened at its first use, so
/// questions that bring their own need none. Thread-safe.
class Writer {
 public:
  /// `open` may throw InputError.
  Writer(std::function<std::unique_ptr<Responder>()> open, double temperature, std::uint64_t seed)
      : open_(std::move(open)), temperature_(temperature), seed_(seed) {}

  /// One reply to each prompt, without its thoughts. A prompt that is given again gets another
  /// `attempt`'s reply.
  std::vector<Reply> write(const std::vector<std::string>& prompts, std::size_t first_attempt,
                           std::size_t max_new_tokens, bool is_one_line);

  /// Draws lines until `accept` has taken `wanted` of them, or a few times as many were tried.
  /// Returns how many it refused.
  std::size_t collect(const std::string& prompt, std::size_t wanted, std::size_t max_new_tokens,
                      const std::function<bool(const std::string&)>& accept);

  std::string name() { return responder().model().name(); }
  std::uint64_t seed() const { return seed_; }

 private:
  Responder& responder();

  std::function<std::unique_ptr<Responder>()> open_;
  double temperature_;
  std::uint64_t seed_;
  std::mutex mutex_;
  std::unique_ptr<Responder> responder_;
};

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
