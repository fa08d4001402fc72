#pragma once

#include <array>

#include "dataset/record_stream.h"
#include "engine/preview.h"
#include "model/responder.h"
#include "prompt/prompt_options.h"
#include "studies/kscope/status.h"

namespace kgprobe {

enum class ResponseSource { kGenerated, kScored };
enum class AnswerForm { kAuto, kChoices, kOpen, kBoth };
enum class AnswerStyle { kAuto, kReasoning, kShort };
enum class OptionOrder { kRotated, kFixed };
enum class AnswerReading { kLastTag, kFirstMatch };

constexpr auto kResponseSourceNames = std::to_array<std::string_view>({"generated", "scored"});
constexpr auto kAnswerFormNames =
    std::to_array<std::string_view>({"auto", "choices", "open", "both"});
constexpr auto kAnswerStyleNames = std::to_array<std::string_view>({"auto", "reasoning", "short"});
constexpr auto kOptionOrderNames = std::to_array<std::string_view>({"rotated", "fixed"});
constexpr auto kAnswerReadingNames = std::to_array<std::string_view>({"last-tag", "first-match"});

/// docs/settings.md describes each.
struct SampleOptions {
  std::uint64_t samples = 100;
  std::uint64_t wordings = 20;
  std::vector<std::string> contexts{};  ///< By default, none and all of a record's.
  ResponseSource source = ResponseSource::kGenerated;
  AnswerForm form = AnswerForm::kAuto;  ///< Only `run` takes kBoth.
  AnswerStyle style = AnswerStyle::kAuto;
  OptionOrder order = OptionOrder::kRotated;
  AnswerReading reading = AnswerReading::kLastTag;
  double temperature = 1;
  double top_p = 1;
  std::optional<std::size_t> max_new_tokens{};
  bool stops_early = false;
  bool allows_invalid = false;  ///< Whether to go on if nearly all the first responses are invalid.
  StatusOptions test{};         ///< For stopping early.
  std::uint64_t seed = 0;

  /// Scored responses have no reasoning.
  bool is_short() const {
    return style == AnswerStyle::kShort || source == ResponseSource::kScored;
  }
};

/// With the style that suits the model, if it was left to be chosen.
SampleOptions suited_to(const Model& model, SampleOptions options);

/// Throws InputError if the record cannot be sampled with these options.
void check_for_sampling(const Record& record, const SampleOptions& options);

/// Adds `sampling` and `samples`. `knowledge` has the settings that shaped any supplied contexts.
/// The judge clusters open answers, and may be null. The runtime must outlive the stream.
RecordStream sample(RecordStream input, Runtime& runtime, const PromptOptions& prompt,
                    const SampleOptions& options, Json knowledge, std::shared_ptr<Responder> judge);

// Designs that would give a status whatever the model knows. Each `require` throws InputError.
/// With fewer, even unanimous responses cannot show a single mode.
std::size_t fewest_responses(const StatusOptions& test);
void require_enough_samples(std::size_t samples, const StatusOptions& test);
/// That unanimous responses to a question with so many choices would be called consistent.
void require_passable_test(const Record& record, std::size_t choices, const SampleOptions& options);

/// Whether the responses would be copies: greedy ones, and more than there are distinct prompts. An
/// open question has no choices.
bool repeats_greedily(std::size_t wordings, std::size_t choices, const SampleOptions& options);
void require_real_sample(std::size_t wordings, std::size_t choices, const SampleOptions& options);

/// Holds back the first few sampled records, and throws InputError if nearly all their responses
/// are invalid: a model that misses the format would otherwise be found to know nothing.
RecordStream check_format(RecordStream sampled);

/// Passes the records on, and gives the preview what `sample` would put to the model.
RecordStream preview_sampling(RecordStream records, Runtime& runtime, const PromptOptions& prompt,
                              const SampleOptions& options, Preview& preview);

}  // namespace kgprobe
