#pragma once

#include "engine/study.h"
#include "studies/rag/fields.h"

// Free-text answers over retrieved passages.
namespace kgprobe::rag {

enum class SourceKind { kPassages, kSentences };
constexpr auto kSourceKindNames = std::to_array<std::string_view>({"passages", "sentences"});
enum class Method { kLeaveOneOut, kSurrogate, kNone };
constexpr auto kMethodNames =
    std::to_array<std::string_view>({"leave-one-out", "surrogate", "none"});

struct OwnSettings {
  SourceKind sources = SourceKind::kPassages;
  Method attribution = Method::kLeaveOneOut;
  std::uint64_t masks = 64;
  bool measures_worth = false;
};

Study study();

/// Whether a question's passages are to be asked, given its base reply.
using Retrieves = std::function<bool(const ReadReply&)>;

// Each gives a preview's run its requests instead.
/// Adds `answering`, `key_length` and `replies`.
RecordStream answer(RecordStream records, const Run& run, const ConditionList& conditions,
                    Retrieves retrieves = {});
/// Adds `attributing`, `attribution` and `passage_worth`.
RecordStream attribute(RecordStream records, const Run& run);

FittedPolicy fit_policy(RecordSource& records, const Settings& settings);
RecordStream apply_policy(const SavedRule& saved, const Run& run);

}  // namespace kgprobe::rag
