#pragma once

#include <optional>
#include <set>
#include <vector>

#include "base/random.h"
#include "knowledge/evidence.h"
#include "knowledge/passages.h"

namespace kgprobe {

/// What the conditions that move or remove a retriever's gold passage all hold.
struct GoldAndOthers {
  Ranked gold{};    ///< Every one that is marked so, or else the first that states the answer.
  Ranked others{};  ///< Those that neither are gold nor state it, as far as they fit beside it.
  std::size_t dropped = 0;
  bool is_too_long = false;  ///< Even alone.
};

/// What one question's conditions are built from. All that it is given must outlive it.
class QuestionMaterial {
 public:
  /// The graph may be null. `depth` is the most passages that a condition takes.
  QuestionMaterial(const Record& record, const StatementSampling& sampling, const Graph* graph,
                   const StatementStyle& style, const FitsWindow& fits, std::size_t depth)
      : record_(&record),
        sampling_(&sampling),
        graph_(graph),
        style_(&style),
        fits_(&fits),
        depth_(depth) {}

  const Record& record() const { return *record_; }
  const StatementStyle& style() const { return *style_; }
  /// Throws InputError, naming the condition that needs it, if there is none.
  const Graph& graph(std::string_view needed_by) const;

  /// With a tolerance, in the order of drawing.
  const ChoiceEvidence& evidence(std::size_t choice);
  using Side = std::vector<std::string> ChoiceConcepts::*;
  /// Of all the choices.
  std::set<ConceptId> concepts(const Graph& in, Side side) const;

  bool fits(std::span<const RankedPassage> passages) const {
    return (*fits_)(joined_lines(passages));
  }
  /// A retriever's, with the answers found in them; null if the question lacks it.
  const Ranked* passages(const std::string& retriever);
  const GoldAndOthers& gold_and_others(const std::string& retriever);

  /// Depends on the run's seed, the question's id and `purpose` alone.
  std::uint64_t seed(std::string_view purpose) const;
  Random random(std::string_view purpose) const { return Random(seed(purpose)); }
  /// Into the order in which `max_statements` and a tolerance take them.
  void sort_for_drawing(std::vector<Statement>& statements) const;

 private:
  const Record* record_;
  const StatementSampling* sampling_;
  const Graph* graph_;
  const StatementStyle* style_;
  const FitsWindow* fits_;
  std::size_t depth_;
  std::vector<ChoiceEvidence> evidence_;
  std::optional<Passages> passages_;
  std::map<std::string, GoldAndOthers> gold_and_others_;
};

/// Nothing for a statement that is not from a graph. The views point into the statement.
std::optional<NamedStep> last_step(const Statement& statement);
bool has_paths(const ChoiceEvidence& evidence);

}  // namespace kgprobe
