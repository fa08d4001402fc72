#pragma once

#include "analysis/comparison.h"
#include "report/summary.h"
#include "studies/rag/report/unit.h"

namespace kgprobe::rag {

/// One question with one retriever's first k passages. The replies are null where the question has
/// no short answer key.
struct Case {
  const Asked* question;
  const Retriever* retriever;
  std::size_t k;

  const ReadReply* reply(const std::string& condition) const {
    return question->key == KeyLength::kShort ? question->reply(condition) : nullptr;
  }
  const ReadReply* base() const { return reply(kBaseCondition); }
  /// Null unless it also has one at the retriever's main depth, so that all depths hold the same
  /// questions.
  const ReadReply* top() const {
    return reply(retriever->main()) == nullptr ? nullptr : reply(retriever->top(k));
  }
  const ReadReply* control(const char* name) const { return reply(retriever->name + ':' + name); }
  /// Under passages that state a counter answer: the swapped ones, or else its own.
  const ReadReply* conflict() const;
  const Reliance& reliance() const { return named(question->reliance, retriever->name); }
};

/// 1 or 0; NaN with no reply.
double says(const ReadReply* reply, Says what);
/// The same for its reply in that condition. Only abstaining needs no short key.
double says(const Asked& question, const std::string& condition, Says what);

enum class Topic { kRetrieval, kConflict, kListening, kLayout, kReliance };

/// The mean of a value over the cases for which that is not NaN. Tables, figures, findings, the
/// summary and `compare` all take their numbers from these.
struct Measure {
  std::string_view name;
  Topic topic;
  std::string_view title;
  Scale scale;
  double (*of)(const Case&);
  bool is_halved = false;  ///< ClashEval gives each of its two kinds of case half the weight.
};

std::span<const Measure> all_measures();
/// There must be one of that name.
const Measure& measure_named(std::string_view name);

/// At the retriever's main depth, unless `k` is given; and in one band, if that is.
Estimate estimate(const Unit& unit, const Retriever& retriever, std::string_view measure,
                  std::optional<std::size_t> k = {}, std::optional<std::size_t> band = {});
/// The share of the replies in a condition that say that.
Estimate share_saying(const Unit& unit, const std::string& condition, Says what);

/// A unit with one of its retrievers.
struct System {
  const Unit* unit;
  const Retriever* retriever;
};

/// At the main depth.
Headline headline(const System& system, std::string_view measure);

/// On the questions that are cases of the measure for both, from the first's resamples.
Paired paired(const System& a, const System& b, const Measure& measure);

}  // namespace kgprobe::rag
