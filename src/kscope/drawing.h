#pragma once

#include "kscope/asking.h"

// The two ways to get responses. Both are thread-safe.
namespace kgprobe {

struct Response {
  enum class Kind { kValid, kInvalid, kTruncated, kFailed };

  Kind kind = Kind::kInvalid;
  std::size_t choice = 0;  ///< If it is valid: its choice in the record, or its cluster.
  std::string text{};
  std::string failure{};  ///< Why it failed, if that is known.
};

/// The responses, or why the question cannot be asked.
struct Drawn {
  std::vector<Response> responses{};
  std::string obstacle{};
};

constexpr const char* kTooLong = "the prompt is beyond the model's window";

class Drawer {
 public:
  virtual ~Drawer() = default;

  /// An open answer is left invalid or truncated, for its clustering to read.
  virtual Drawn draw(const Asking& asking, std::size_t first, std::size_t count) = 0;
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
