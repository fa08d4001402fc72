#pragma once

#include "model/precision_error.h"
#include "studies/kscope/status_test.h"

// What KScope's stages add to a record; docs/records.md describes each key.
namespace kgprobe {

/// How a question's paraphrases or distractors came about.
struct Writing {
  std::optional<std::string> writer{};
  Json checker{};
  std::size_t rejected = 0;
  std::size_t refuted = 0;
  std::size_t missing = 0;

  void keys(auto&& key) {
    key("writer", writer);
    if (writer) key("checker", checker);
    key("rejected", rejected);
    if (writer) key("refuted", refuted);
    key("missing", missing);
  }
};

struct Rewrite {
  std::string failed{};
  std::optional<double> length_ratio{};  ///< These two are a summary's.
  std::optional<double> words_kept{};

  void keys(auto&& key) {
    key("failed", failed, Key::kIfSet);
    key("length_ratio", length_ratio, Key::kIfSet);
    if (length_ratio) key("question_words_kept", words_kept);
  }
};

struct Augmentation {
  std::optional<std::string> writer{};
  ByName<Rewrite> rewrites{};

  void keys(auto&& key) {
    key("writer", writer);
    key("rewrites", rewrites);
  }
};

/// Open answers that mean the same.
struct Cluster {
  std::optional<std::string> text{};  ///< The shortest of them, unless they were exported.
  bool is_correct = false;

  void keys(auto&& key) {
    key("text", text);
    key("correct", is_correct, Key::kRequired);
  }
};

/// One response's choice or cluster, or else how it ended: "invalid", "truncated" or "failed".
struct Reading {
  std::optional<std::size_t> option{};
  std::string ending{};

  bool is_invalid() const { return ending == "invalid"; }
  Json to_json() const { return option ? Json(*option) : Json(ending); }
  static Reading from_json(const Json& json) {
    return json.is_string() ? Reading{.ending = json} : Reading{decode<std::size_t>(json)};
  }
};

/// One question's responses in one context.
struct ContextSamples {
  std::string unmeasured{};  ///< Why it was not asked, if it was not.
  std::optional<Counts> counts{};
  std::size_t invalid = 0;
  std::size_t truncated = 0;
  std::size_t failed = 0;
  std::vector<std::string> responses{};
  std::vector<Reading> readings{};
  std::vector<std::size_t> wordings{};
  std::string failure{};  ///< Why the first of the failed did, if that is known.
  std::optional<std::vector<Cluster>> clusters{};

  void keys(auto&& key) {
    key("unmeasured", unmeasured, Key::kIfSet);
    if (!unmeasured.empty()) return;
    key("counts", counts);
    key("invalid", invalid);
    key("truncated", truncated);
    key("failed", failed);
    key("responses", responses);
    key("readings", readings);
    key("wordings", wordings);
    key("failure", failure, Key::kIfSet);
    key("clusters", clusters, Key::kIfSet);
  }
};

struct ContextStatus {
  std::optional<Status> status{};
  std::optional<std::vector<std::size_t>> modes{};  ///< Choices or clusters, if it was tested.
  std::size_t decided_at = 0;
  std::optional<PValues> p_values{};
  std::string unmeasured{};  ///< Why it has no status.
  StatusOptions test{};

  void keys(auto&& key) {
    key("status", status);
    key("modes", modes, Key::kIfSet);
    key("decided_at", decided_at, Key::kIfSet);
    key("p_values", p_values, Key::kIfSet);
    key("unmeasured", unmeasured, Key::kIfSet);
    key("rule", test.rule);
    key("alpha", test.alpha);
  }
};

constexpr auto kFeatureNames = std::to_array<std::string_view>(
    {"length", "readability", "unique_tokens", "similarity", "rouge2_recall", "rouge2_precision",
     "rouge2_f1", "question_perplexity", "context_perplexity", "question_entropy",
     "context_entropy"});

struct ContextFeatures {
  struct Value {
    double number = NAN;
    bool is_count = false;

    Json to_json() const {
      if (std::isnan(number)) return nullptr;
      return is_count ? Json(std::llround(number)) : Json(number);
    }
    static Value from_json(const Json& json) {
      return {json.is_number() ? json.get<double>() : NAN};
    }
  };

  std::array<Value, kFeatureNames.size()> values{};
  bool is_cut = false;            ///< Only a text's start has a perplexity and an entropy.
  ByName<std::string> reasons{};  ///< For those that are NaN.

  void keys(auto&& key) {
    for (std::size_t i = 0; i < values.size(); ++i) key(kFeatureNames.at(i), values.at(i));
    key("cut", is_cut, Key::kIfSet);
    key("reasons", reasons, Key::kIfSet);
  }
};

inline const Field<Writing> kParaphrasing{"paraphrasing", "paraphrase", "paraphrases"};
inline const Field<Writing> kDistraction{"distraction", "distract"};
inline const Field<Augmentation> kAugmentation{"augmentation", "augment", "contexts"};
inline const Field<Json> kSampling{"sampling", "sample", "paraphrases distraction contexts"};
inline const Field<ByName<ContextSamples>> kSamples{"samples", "sample", "sampling"};
inline const Field<PrecisionError> kSamplesCheck{"samples_check", "sample", "sampling"};
inline const Field<ByName<ContextStatus>> kStatus{"status", "status", "samples"};
inline const Field<ByName<ContextFeatures>> kFeatures{"features", "features", "contexts"};
inline const Field<Json> kFeatureModels{"feature_models", "features", "features"};

}  // namespace kgprobe
