#pragma once

#include "kscope/asking.h"

// The two ways to get responses. Both are thread-safe.
namespace kgprobe {

struct Response {
  enum class Kind { kValid, kInvalid, kTruncated, kFailed };

  Kind kind = Kind::kInvalid;
  std::size_t choice = 0;  ///< If it is valid: its choice in the record, or its cluster.
  std::string text{};
};

class Drawer {
 public:
  virtual ~Drawer() = default;

  /// Nothing if a prompt is beyond the model's window. An open answer that was finished is left
  /// invalid, for its clustering to read.
  virtual std::optional<std::vector<Response>> draw(const Asking& asking, std::size_t first,
                                                    std::size_t count) = 0;
  /// The settings that shape its responses.
  virtual Json describe() const = 0;
  virtual void log_totals() const = 0;
};

std::unique_ptr<Drawer> make_generating_drawer(const Model& model, const FormatOptions& format,
                                               const SampleOptions& options);
/// Draws from the teacher-forced probabilities of the options' texts.
std::unique_ptr<Drawer> make_scoring_drawer(const Model& model, const FormatOptions& format,
                                            const SampleOptions& options);

}  // namespace kgprobe
