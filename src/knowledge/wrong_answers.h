#pragma once

#include "base/random.h"
#include "dataset/record_stream.h"
#include "graph/graph.h"
#include "knowledge/answer_mentions.h"

// Wrong answers of the same kind as a right one, each list in a seeded order.
namespace kgprobe {

using WrongAnswers = std::vector<WrongAnswer>;

/// Or a month.
bool has_number(const std::string& answer);
/// None unless all the answer's distinctive words are numbers or months.
WrongAnswers nearby_numbers(const std::string& answer, const AnswerMentions& mentions,
                            Random& random);
/// The concepts that are what the answer is, or failing that share any other relation with it.
WrongAnswers graph_siblings(const std::string& answer, const Graph& graph, Random& random);

/// The answers of a file's open questions.
class AnswerPool {
 public:
  explicit AnswerPool(RecordSource& questions);

  /// Those of the same form, to questions that ask for the same kind of thing; the closest first.
  WrongAnswers like(const std::string& answer, const std::string& question, Random& random) const;

 private:
  std::map<std::string, std::vector<std::string>> by_kind_;
};

}  // namespace kgprobe
