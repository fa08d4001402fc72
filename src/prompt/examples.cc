#include "prompt/examples.h"

#include <fmt/format.h>

#include <span>

#include "base/lists.h"
#include "base/strings.h"

namespace kgprobe {
namespace {

// Without case, spacing or a closing mark.
std::string comparable(const std::string& text) {
  std::string letters = lower(composed(trim_end(trim(text), "?.:! "), Composition::kCompatible));
  std::erase_if(letters, [](char one) { return trim({&one, 1}).empty(); });
  return letters;
}

}  // namespace

Examples::Examples(const PromptOptions& options, const std::function<Example(const Record&)>& word,
                   bool needs_choices) {
  if (options.examples.empty()) {
    if (options.shots)
      throw InputError("`shots` needs `examples`; name a file of questions with answers");
    return;
  }
  constexpr std::size_t kSpares = 4;
  const std::size_t wanted = std::min(options.shots.value_or(SIZE_MAX), SIZE_MAX - kSpares);
  const RecordStream records = read_records(
      {{.path = options.examples, .layout = options.examples_layout}}, wanted + kSpares);
  while (const auto record = records->next()) {
    const bool is_keyed = record->has("answer") || (!needs_choices && record->has("answers"));
    if (solved_.size() >= wanted && !is_keyed) continue;
    if (needs_choices) record->choices();
    if (!is_keyed) record->reject("an example needs its answer; add it");
    solved_.push_back({.example = word(*record),
                       .question = comparable(record->question()),
                       .answer = comparable(record->accepted_answers().at(0))});
  }
  shots_ = options.shots.value_or(solved_.size());
  if (solved_.size() < shots_) {
    throw InputError(fmt::format("{} holds only {}; lower `shots`", options.examples,
                                 counted(solved_.size(), "example")));
  }
}

std::vector<Example> Examples::usual() const {
  return mapped(std::span(solved_).first(shots_), &Solved::example);
}

std::optional<std::vector<Example>> Examples::without_itself(const Record& record) const {
  if (shots_ == 0) return std::nullopt;
  const std::vector<std::string> answers =
      record.has("choices") ? record.choices() : record.accepted_answers();
  // Many questions share a stem such as "Which is true?", so the answer must match too.
  const auto is_itself = [&, own = comparable(record.question())](const Solved& solved) {
    return solved.question == own && std::ranges::count(answers, solved.answer, comparable) > 0;
  };
  if (std::ranges::none_of(std::span(solved_).first(shots_), is_itself)) return std::nullopt;
  std::vector<Example> shown;
  for (const Solved& solved : solved_) {
    if (shown.size() < shots_ && !is_itself(solved)) shown.push_back(solved.example);
  }
  return shown;
}

Json Examples::describe() const {
  if (shots_ == 0) return Json::object();
  Hasher shown;
  for (const Example& example : usual()) shown.add(example.prompt).add(example.reply);
  return {{"shots", shots_}, {"examples", shown.finish().hex()}};
}

}  // namespace kgprobe
