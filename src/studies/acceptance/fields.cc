#include "studies/acceptance/fields.h"

#include <simdjson.h>

#include <numeric>

#include "stats/summary.h"

namespace kgprobe {
namespace {

namespace dom = simdjson::dom;

// These throw simdjson_error for a value of another type.
template <typename Item, typename Parsed = Item>
std::vector<Item> read_list(dom::array list) {
  std::vector<Item> items;
  items.reserve(list.size());
  for (const dom::element item : list) items.emplace_back(static_cast<Parsed>(item));
  return items;
}

ScoredStatement read_statement(const Record& record, dom::object fields, std::size_t choices) {
  ScoredStatement statement;
  for (const auto [key, value] : fields) {
    if (value.is_null()) continue;
    if (key == "kind") statement.kind = static_cast<std::string_view>(value);
    if (key == "text") statement.text = static_cast<std::string_view>(value);
    if (key == "weight") statement.weight = static_cast<double>(value);
    if (key == "target") statement.target = as_count(static_cast<double>(value)).value_or(choices);
    if (key == "relations") statement.relations = read_list<std::string, std::string_view>(value);
    if (key == "logprobs") statement.logprobs = read_list<double>(value);
  }
  if (statement.logprobs.size() != choices)
    record.reject_field("statements[].logprobs", "a number for each choice");
  if (statement.target >= choices) record.reject_field("statements[].target", "a choice's index");
  statement.probs = softmax(statement.logprobs);
  return statement;
}

}  // namespace

BandEdges BandEdges::from_json(const Json& json) {
  const auto edges = decode<std::vector<double>>(expect(json, json.size() == 2, "two numbers"));
  return {edges[0], edges[1]};
}

std::optional<Unlisted> Unlisted::of(const UnlistedLetters& letters, const Logprobs& scores) {
  if (letters.choices.empty()) return std::nullopt;
  return Unlisted{letters.choices, letters.mass, letters.bound(scores)};
}

void require_distribution(const Record& record, std::string_view part,
                          std::span<const double> probs, std::size_t choices) {
  // Loose enough for probabilities that were rounded to two places.
  constexpr double kSumTolerance = 0.05;
  if (choices < 2 || probs.size() != choices || std::ranges::min(probs) < 0 ||
      std::ranges::max(probs) > 1 ||
      std::abs(std::reduce(probs.begin(), probs.end()) - 1) > kSumTolerance)
    record.reject_field(part, "a probability for each choice, with a sum of 1");
}

std::vector<double> base_distribution(const Record& record) {
  std::vector<double> probs = record.get(kBase).probs;
  require_distribution(record, "base.probs", probs,
                       record.has("choices") ? record["choices"].size() : probs.size());
  return probs;
}

std::vector<ScoredStatement> read_statements(const Record& record, std::size_t choices) {
  thread_local dom::parser parser;
  std::vector<ScoredStatement> statements;
  const Json& given = record[kStatements];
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
