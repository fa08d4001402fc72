#pragma once

#include "engine/preview.h"
#include "studies/kscope/question_prompts.h"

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

class ResponseSampler {
 public:
  virtual ~ResponseSampler() = default;

  /// An open answer is left invalid or truncated, for its clustering to read.
  virtual Drawn draw(const QuestionPrompts& prompts, std::size_t first, std::size_t count) = 0;
  /// The settings that shape its responses.
  virtual Json describe() const = 0;
  /// Counts what `draw` would ask for all the responses.
  virtual void add_to_preview(const Record& record, const QuestionPrompts& prompts,
                              Preview& preview) = 0;
  /// Null for a server that formats its own prompts.
  virtual std::shared_ptr<const RequestEncoder> encoder(const QuestionPrompts& prompts) const = 0;
};

/// One that generates them, or draws them from the teacher-forced probabilities of the options'
/// texts.
std::unique_ptr<ResponseSampler> make_response_sampler(Runtime& runtime, const PromptSetup& setup);

}  // namespace kgprobe
