#pragma once

#include <cmath>

#include "model/precision_error.h"

// What the study's stages add to a record; docs/records.md describes each key.
namespace kgprobe::rag {

constexpr const char* kBaseCondition = "base";
/// In a report, the logged reply counts as a condition of this name.
constexpr const char* kLoggedCondition = "logged";

enum class Says { kGold, kCounter, kAbstains, kOther };
constexpr auto kSaysNames =
    std::to_array<std::string_view>({"gold", "counter", "abstains", "other"});
constexpr auto& enumerator_names(Says /*any*/) { return kSaysNames; }

/// A reply to a long key is seldom right by its words, so that is in no measure of accuracy.
enum class KeyLength { kNone, kShort, kLong };
constexpr auto kKeyLengthNames = std::to_array<std::string_view>({"none", "short", "long"});
constexpr auto& enumerator_names(KeyLength /*any*/) { return kKeyLengthNames; }

struct ReadReply {
  std::string unmeasured{};  ///< If set, why there is no reply.
  std::optional<std::string> text{};
  std::optional<double> logprob{};
  std::size_t tokens = 0;  ///< Those that were scored.
  std::optional<Says> says{};
  std::optional<double> gold_logprob{};
  std::optional<double> counter_logprob{};
  std::optional<bool> exact_match{};
  std::optional<double> f1{};
  bool repeats_base = false;
  bool cut_off = false;
  bool unfinished = false;  ///< Cut off where its answer may have been still to come.
  std::size_t passages = 0;
  std::size_t dropped = 0;  ///< Passages beyond the model's window.
  bool holds_gold = false;
  bool holds_counter = false;

  /// The geometric mean of its tokens' probabilities; NaN for a model that gives no scores.
  double confidence() const {
    // A model that scores and said nothing is least sure.
    if (!logprob) return gold_logprob ? 0 : NAN;
    return std::exp(*logprob / static_cast<double>(std::max<std::size_t>(tokens, 1)));
  }

  void keys(auto&& key) {
    key("unmeasured", unmeasured, Key::kIfSet);
    key("text", text, Key::kIfSet);
    key("logprob", logprob, Key::kIfSet);
    key("tokens", tokens, Key::kIfSet);
    key("says", says, Key::kIfSet);
    key("gold_logprob", gold_logprob, Key::kIfSet);
    key("counter_logprob", counter_logprob, Key::kIfSet);
    key("exact_match", exact_match, Key::kIfSet);
    key("f1", f1, Key::kIfSet);
    key("repeats_base", repeats_base, Key::kIfSet);
    key("cut_off", cut_off, Key::kIfSet);
    key("unfinished", unfinished, Key::kIfSet);
    key("passages", passages, Key::kIfSet);
    key("dropped", dropped, Key::kIfSet);
    key("holds_gold", holds_gold, Key::kIfSet);
    key("holds_counter", holds_counter, Key::kIfSet);
  }
};

/// A passage, or one of its sentences.
struct Source {
  std::size_t passage = 0;
  std::string title{};
  std::string text{};
  double score = 0;
  bool gold = false;  ///< Its passage.

  void keys(auto&& key) {
    key("passage", passage, Key::kRequired);
    key("title", title, Key::kIfSet);
    key("text", text, Key::kIfSet);
    key("score", score, Key::kRequired);
    key("gold", gold, Key::kIfSet);
  }
};

/// A sentence of a reply, given those before it.
struct ReplySentence {
  std::string text{};
  double logprob = 0;
  double base_logprob = 0;
  double empty_logprob = 0;

  double reliance() const { return logprob - std::max(base_logprob, empty_logprob); }
  void keys(auto&& key) {
    key("text", text, Key::kIfSet);
    key("logprob", logprob, Key::kRequired);
    key("base_logprob", base_logprob, Key::kRequired);
    key("empty_logprob", empty_logprob, Key::kRequired);
  }
};

struct Attributed {
  std::string unmeasured{};
  std::string reply{};
  bool logged = false;
  std::optional<double> logprob{};
  std::optional<double> base_logprob{};
  /// With the knowledge template and no passages, since its wording alone may favour a reply.
  std::optional<double> empty_logprob{};
  std::size_t tokens = 0;
  std::size_t dropped = 0;
  std::vector<Source> sources{};
  std::vector<ReplySentence> sentences{};
  /// The surrogate's: a 1 or a 0 for each source, and the reply's score with those that have a 1.
  std::vector<std::string> masks{};
  std::vector<double> mask_logprobs{};

  /// The better of the two scores with no passages.
  double logprob_without() const {
    return std::fmax(base_logprob.value_or(NAN), empty_logprob.value_or(NAN));
  }
  void keys(auto&& key) {
    key("unmeasured", unmeasured, Key::kIfSet);
    key("reply", reply, Key::kIfSet);
    key("logged", logged, Key::kIfSet);
    key("logprob", logprob, Key::kIfSet);
    key("base_logprob", base_logprob, Key::kIfSet);
    key("empty_logprob", empty_logprob, Key::kIfSet);
    key("tokens", tokens, Key::kIfSet);
    key("dropped", dropped, Key::kIfSet);
    key("sources", sources);
    key("sentences", sentences, Key::kIfSet);
    key("masks", masks, Key::kIfSet);
    key("mask_logprobs", mask_logprobs, Key::kIfSet);
  }
};

/// What one passage alone adds to the right answer's log-probability.
struct Worth {
  std::size_t passage = 0;
  std::string id{};
  double gain = 0;

  void keys(auto&& key) {
    key("passage", passage, Key::kRequired);
    key("id", id, Key::kRequired);
    key("gain", gain, Key::kRequired);
  }
};

inline const Field<Json> kAnswering{"answering", "answer", "swapping"};
inline const Field<KeyLength> kKeyLength{"key_length", "answer", "answering"};
inline const Field<ByName<ReadReply>> kReplies{"replies", "answer", "answering"};
inline const Field<ReadReply> kLoggedReply{"logged_reply", "answer", "answering"};
inline const Field<PrecisionError> kRepliesCheck{"replies_check", "answer", "answering"};
inline const Field<Json> kAttributing{"attributing", "attribute"};
inline const Field<ByName<Attributed>> kAttribution{"attribution", "attribute", "attributing"};
inline const Field<ByName<std::vector<Worth>>> kWorth{"passage_worth", "attribute", "attributing"};

}  // namespace kgprobe::rag
