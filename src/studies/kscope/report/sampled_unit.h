#pragma once

#include <functional>
#include <map>

#include "analysis/question_digest.h"
#include "analysis/unit.h"
#include "base/lists.h"
#include "engine/unit_analysis.h"
#include "report/table.h"
#include "studies/kscope/fields.h"
#include "studies/kscope/status.h"

// What a report keeps of KScope's records.
namespace kgprobe {

constexpr auto kStatuses =
    std::to_array<Status>({Status::kConsistentCorrect, Status::kConflictingCorrect, Status::kAbsent,
                           Status::kConflictingWrong, Status::kConsistentWrong});

inline std::string_view name_of(Status status) { return name_of(status, kStatusNames); }
/// "consistent correct"
std::string in_words(Status status);

struct ReadResponse {
  static constexpr std::int32_t kInvalid = -1;
  static constexpr std::int32_t kLost = -2;

  std::int32_t option = kInvalid;  ///< In the tally.
  std::uint32_t wording = 0;
};

/// One question in one context. A number that the record lacks is NaN.
struct Measured {
  std::optional<Status> status{};
  std::optional<Sampled> sampled{};
  std::vector<ReadResponse> responses{};
  std::vector<double> features = std::vector<double>(kFeatureNames.size(), NAN);
  double length_ratio = NAN;  ///< These two are a summary's.
  double words_kept = NAN;
  /// It lacks a status, or its responses that were lost could have changed it.
  bool is_in_doubt = false;
};

struct SampledQuestion {
  std::string id;
  std::map<std::string, Measured> contexts{};
  QuestionDigest digest{};

  /// An empty one, if the question lacks the context.
  const Measured& in(const std::string& context) const;
  /// 1 or 0; NaN if it has no status there.
  double has(Status status, const std::string& context) const;
  double succeeds(const std::string& context) const {
    return has(Status::kConsistentCorrect, context);
  }
  /// Whether that is its status without context. Any will do if none is given, even a missing one.
  bool starts_as(std::optional<Status> status) const {
    return !status || in(kNoContext).status == status;
  }
};

using QuestionMeasure = std::function<double(const SampledQuestion&)>;

struct SampledUnit : UnitOf<SampledQuestion> {
  StatusOptions test{};
  bool is_open = false;
  bool is_scored = false;
  std::vector<std::string> contexts{};         ///< In order of first appearance.
  ByName<std::vector<std::string>> writers{};  ///< The models that wrote each kind of text.
  /// How many questions had each trouble, by context and cause.
  std::map<std::pair<std::string, std::string>, std::size_t> troubles{};

  void prepare(std::size_t resamples);
  std::set<std::string> part_names() const { return {contexts.begin(), contexts.end()}; }
  bool has(const std::string& context) const;
  /// "gold", or else the first context; empty if there is none.
  std::string main_context() const;
  /// "gold"; or with none, each original context, since one retriever is as main as another.
  bool is_main(const std::string& context) const;
  /// All but "none".
  std::vector<std::string> given_contexts() const;
  bool is_framed(const std::string& context) const;
  /// All but the rewrites and the framed ones.
  std::vector<std::string> original_contexts() const;
  /// What the context is compared with; empty for the main one.
  std::string original_of(const std::string& context) const;

  Estimate share(Status status, const std::string& context, std::optional<Status> start = {}) const;
  /// Says so if too many questions are in doubt in one of these contexts for a finding.
  std::string damage_to(const std::vector<std::string>& compared) const;
  /// The paired change in success.
  Estimate gain(const std::string& context, const std::string& over,
                std::optional<Status> start = {}) const;
};

using SampledUnits = std::span<const SampledUnit>;

/// Starts the unit's section, with notes on how its statuses were found.
TableSection& add_section(Table& table, const SampledUnit& unit);
/// A column for each status.
void add_status_columns(Table& table);

/// The first word of its own name, in lower case: "llama" for "meta-llama/Meta-Llama-3-8B".
std::string family_of(const std::string& model);
/// The parameters that a name states, as in "8B" or "135M"; NaN if it states none.
double stated_size(const std::string& model);
/// Its counted parameters, or else the stated ones.
double size_of(const SampledUnit& unit);

/// Whether KScope's stages have been at the record.
bool is_sampled(const Record& record);

/// Gathers the records of `status` into units. It needs no text.
class SampledResults : public ResultsOf<SampledUnit> {
 public:
  using ResultsOf::ResultsOf;

  struct Added {
    std::size_t unit = 0;
    ByName<ContextStatus> statuses;
    ByName<ContextSamples> samples;
  };
  Added add(const Record& record);
};

}  // namespace kgprobe
