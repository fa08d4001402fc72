#pragma once

#include <numbers>

#include "analysis/question_digest.h"
#include "engine/unit_analysis.h"
#include "studies/rag/fields.h"

namespace kgprobe::rag {

/// What a record says of its reply's reliance on one retriever's passages.
struct Reliance {
  bool is_measured = false;
  bool is_cut = false;
  bool is_logged = false;
  double gain = 0;                           ///< log P(reply given the passages) - log P(reply).
  double sentences_relying = 0;              ///< The share of them.
  std::optional<std::size_t> top_passage{};  ///< Nothing if no source has a score above 0.
  std::size_t passages = 0;
  std::optional<bool> is_top_gold{};  ///< Nothing if no passage is.
};

/// A reply or a sentence relies on the passages if they make it at least twice as likely.
inline bool relies(double gain) { return gain >= std::numbers::ln2; }

/// One question's results, without its texts.
struct Asked {
  std::string id{};
  std::size_t slot = 0;  ///< Its item in its unit's resampler.
  QuestionDigest digest{};
  KeyLength key = KeyLength::kNone;
  std::size_t band = 0;  ///< Its third of the unit, by base confidence.
  std::string not_swapped{};
  ByName<ReadReply> replies{};
  ByName<Reliance> reliance{};
  ByName<std::vector<Worth>> worth{};

  /// Null if it has none in that condition.
  const ReadReply* reply(const std::string& condition) const;
  double confidence() const { return named(replies, kBaseCondition).confidence(); }
};

constexpr auto kConfidenceBands =
    std::to_array<std::string_view>({"least sure", "middle", "surest"});

struct Retriever {
  std::string name;
  std::vector<std::size_t> depths{};  ///< Each k that gives some question more passages.
  /// The greatest of them whose prompts nearly all fit the window, or else the least; 0 with none.
  std::size_t depth = 0;

  std::string top(std::size_t k) const;
  std::string main() const { return depth == 0 ? name : top(depth); }
};

struct Unit : UnitOf<Asked> {
  bool has_choices = false;  ///< Then its replies are the top choices, from the acceptance study.
  bool has_confidence = false;
  std::vector<std::string> conditions{};  ///< In the order of tables, the base first.
  std::vector<Retriever> retrievers{};

  void prepare(std::size_t resamples);
  std::set<std::string> part_names() const;
  bool has(const std::string& condition) const {
    return std::ranges::count(conditions, condition) > 0;
  }
  /// Whether the replies that were attributed are the logged ones.
  bool attributes_the_log(const Retriever& retriever) const;
  /// Says so if too many replies in one of these are missing or unfinished for a finding.
  std::string damage_to(const std::vector<std::string>& compared) const;
};

using Units = std::span<const Unit>;

/// Whether it has replies or an attribution, or choices that were scored under a passage control.
bool has_results(const Record& record);
/// Those of both of the study's stages.
Json settings_in(const Record& record);

class Results : public ResultsOf<Unit> {
 public:
  using ResultsOf::ResultsOf;

  /// Returns the record's unit.
  std::size_t add(const Record& record);
};

bool is_answered(const Record& record);
/// Its replies, or with choices what its top choices say.
ByName<ReadReply> replies_in(const Record& record);

}  // namespace kgprobe::rag
