#pragma once

#include "kgprobe/model/scorer.h"
#include "knowledge/evidence.h"
#include "model/precision_error.h"
#include "prompt/prompter.h"

// What the study's stages add to a record; docs/records.md describes each key.
namespace kgprobe {

enum class Band : std::size_t { kLow, kMid, kHigh };
constexpr std::array<std::string_view, 3> kBands = {"low", "mid", "high"};
constexpr auto& enumerator_names(Band /*any*/) { return kBands; }
constexpr std::size_t kLowBand = 0;
constexpr std::size_t kMidBand = 1;
constexpr std::size_t kHighBand = 2;

/// The least and the greatest confidence in the mid band.
struct BandEdges {
  double low = 0.65;
  double high = 0.85;

  bool operator==(const BandEdges&) const = default;
  Json to_json() const { return {low, high}; }
  static BandEdges from_json(const Json& json);
};

constexpr std::size_t band_index(double confidence, const BandEdges& edges) {
  if (confidence < edges.low) return kLowBand;
  return confidence <= edges.high ? kMidBand : kHighBand;
}

/// The letters that a chat server did not list.
struct Unlisted {
  std::vector<std::size_t> choices{};
  double mass = 0;
  double bound = 0;

  /// Nothing if it listed them all.
  static std::optional<Unlisted> of(const UnlistedLetters& letters, const Logprobs& scores);
  void keys(auto&& key) {
    key("choices", choices);
    key("mass", mass);
    key("bound", bound);
  }
};

struct BaseScores {
  std::string unmeasured{};  ///< Why a server refused the prompt; later stages then pass it by.
  Logprobs logprobs{};
  std::vector<double> probs{};
  std::size_t unknown_tokens = 0;
  std::optional<Twins> same_tokens{};
  std::optional<Unlisted> unlisted{};
  Json server_probe{};

  void keys(auto&& key) {
    key("unmeasured", unmeasured, Key::kIfSet);
    key("logprobs", logprobs, Key::kIfSet);
    key("probs", probs, Key::kIfSet);
    key("unknown_tokens", unknown_tokens, Key::kIfSet);
    key("same_tokens", same_tokens, Key::kIfSet);
    key("unlisted", unlisted, Key::kIfSet);
    key("server_probe", server_probe, Key::kIfSet);
  }
};

struct ScoredStatement {
  std::string kind{};
  std::optional<std::size_t> target{};
  std::string text{};
  std::vector<std::string> relations{};
  std::optional<double> weight{};
  Logprobs logprobs{};
  std::optional<Unlisted> unlisted{};
  std::vector<double> probs{};  ///< Not stored.

  void keys(auto&& key) {
    key("kind", kind);
    key("target", target);
    key("text", text);
    key("relations", relations);
    key("weight", weight);
    key("logprobs", logprobs);
    key("unlisted", unlisted, Key::kIfSet);
  }
};

struct ConditionScores {
  std::optional<std::size_t> target{};
  std::size_t count = 0;
  std::size_t total = 0;
  std::vector<double> probs{};
  std::vector<std::size_t> statements{};
  std::optional<double> standard_error{};
  std::optional<double> error_bound{};
  std::optional<double> noise_share{};
  std::size_t missing_noise = 0;
  std::size_t unmatched = 0;
  std::string unbuilt{};
  double unlisted_bound = 0;
  std::optional<std::size_t> parts{};
  std::size_t parts_total = 0;
  bool holds_gold = false;
  bool holds_counter = false;

  void keys(auto&& key) {
    key("target", target);
    key("count", count, Key::kRequired);
    key("total", total);
    key("probs", probs);
    key("statements", statements);
    key("standard_error", standard_error, Key::kIfSet);
    key("error_bound", error_bound, Key::kIfSet);
    key("noise_share", noise_share, Key::kIfSet);
    key("missing_noise", missing_noise, Key::kIfSet);
    key("unmatched", unmatched, Key::kIfSet);
    key("unbuilt", unbuilt, Key::kIfSet);
    key("unlisted_bound", unlisted_bound, Key::kIfSet);
    key("parts", parts, Key::kIfSet);
    key("parts_total", parts_total, Key::kIfSet);
    key("holds_gold", holds_gold, Key::kIfSet);
    key("holds_counter", holds_counter, Key::kIfSet);
  }
};

/// A policy's.
struct Prediction {
  std::size_t choice = 0;
  std::string text{};
  /// The mean over those of the rule's ranks that have statements, or else the base's.
  std::vector<double> probs{};
  std::size_t prompts = 1;  ///< With the base's.

  void keys(auto&& key) {
    key("choice", choice);
    key("text", text);
    key("probs", probs);
    key("prompts", prompts);
  }
};

inline const Field<BaseScores> kBase{"base", "score", "model"};
inline const Field<PrecisionError> kBaseCheck{"base_check", "score", "base"};
inline const Field<Band> kBand{"band", "stratify", "base"};
inline const Field<BandEdges> kBandEdges{"band_edges", "stratify", "base"};
inline const Field<double> kConfidence{"confidence", "stratify", "base"};
inline const Field<Json> kIntervention{"intervention", "intervene", "base evidence"};
inline const Field<std::vector<ScoredStatement>> kStatements{"statements", "intervene",
                                                             "intervention"};
inline const Field<ByName<ConditionScores>> kConditions{"conditions", "intervene", "intervention"};
inline const Field<PrecisionError> kStatementsCheck{"statements_check", "intervene",
                                                    "intervention"};
inline const Field<Prediction> kPrediction{"prediction", "policy", "intervention"};

inline bool is_base_unmeasured(const Record& record) {
  return member(record[kBase], "unmeasured").is_string();
}
/// Rejects the record unless that part of it has a probability for each choice, with a sum of 1.
void require_distribution(const Record& record, std::string_view part,
                          std::span<const double> probs, std::size_t choices);
std::vector<double> base_distribution(const Record& record);
/// With their `probs`; none if it has no such field. They are most of a run, and so are fastest if
/// they come as a string of JSON.
std::vector<ScoredStatement> read_statements(const Record& record, std::size_t choices);

}  // namespace kgprobe
