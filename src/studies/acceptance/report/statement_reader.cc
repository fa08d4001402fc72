#include "studies/acceptance/report/statement_reader.h"

#include <simdjson.h>

#include "graph/style.h"
#include "stats/distribution.h"

namespace kgprobe {
namespace {

namespace dom = simdjson::dom;

// Each of these throws simdjson_error for a value of another type.

void read_logprobs(dom::element list, std::size_t choices, ScoredStatement& statement) {
  statement.logprobs.reserve(choices);
  for (const dom::element logprob : dom::array(list))
    statement.logprobs.push_back(static_cast<double>(logprob));
}

void read_relations(dom::element list, ScoredStatement& statement) {
  std::string_view last;
  for (const dom::element relation : dom::array(list)) {
    last = static_cast<std::string_view>(relation);
    ++statement.edges;
  }
  statement.last_relation = without_direction(last);
}

ScoredStatement read_statement(const Record& record, dom::object fields, std::size_t choices) {
  ScoredStatement statement;
  for (const auto [key, value] : fields) {
    if (value.is_null()) continue;
    if (key == "kind") statement.kind = static_cast<std::string_view>(value);
    if (key == "text") statement.text = static_cast<std::string_view>(value);
    if (key == "weight") statement.weight = static_cast<double>(value);
    if (key == "target") statement.target = as_count(static_cast<double>(value)).value_or(choices);
    if (key == "relations") read_relations(value, statement);
    if (key == "logprobs") read_logprobs(value, choices, statement);
  }
  if (statement.logprobs.size() != choices)
    record.reject_field("statements[].logprobs", "a number for each choice");
  if (statement.target >= choices) record.reject_field("statements[].target", "a choice's index");
  statement.probs = softmax(statement.logprobs);
  return statement;
}

}  // namespace

std::vector<ScoredStatement> read_statements(const Record& record, std::size_t choices) {
  thread_local dom::parser parser;
  std::vector<ScoredStatement> statements;
  const Json& given = member(record.fields, "statements");
  if (given.is_null()) return statements;
  try {
    const dom::element parsed = given.is_string()
                                    ? parser.parse(given.get_ref<const std::string&>())
                                    : parser.parse(dumped(given));
    if (parsed.is_null()) return statements;
    const dom::array list = parsed;
    statements.reserve(list.size());
    for (const dom::element fields : list)
      statements.push_back(read_statement(record, fields, choices));
  } catch (const simdjson::simdjson_error&) {
    record.reject_field("statements",
                        "a list of {kind, target, text, relations, weight, logprobs}, as `kgprobe "
                        "intervene` writes it");
  }
  return statements;
}

}  // namespace kgprobe
