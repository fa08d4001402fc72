#include "studies/kscope/question_prompts.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "base/strings.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {
namespace {

// The context comes before all that varies, so that a decoder computes it once.
std::string default_template(const Record& record, bool has_context, bool is_short, bool is_open) {
  if (is_short) {
    return fmt::format("Answer the question {}{}.\n\n{}Question: {{question}}\n{}Answer:",
                       has_context ? "from this text, " : "",
                       is_open ? "in a few words only" : "with one of its options only",
                       has_context ? "{statement}\n\n" : "",
                       is_open ? "" : "Options:\n{choices}\n");
  }
  const Json& given = record["role"];
  const std::string role = given.is_string() ? given.get<std::string>() : "helpful assistant";
  return fmt::format(
      "You are a {}. {}\n\nQuestion: {{question}}\n{}\nReason briefly, step by step. Then give {}",
      replace_all(replace_all(role, "{", "{{"), "}", "}}"),
      has_context ? "Answer the question from these documents.\n\nDocuments:\n{statement}"
                  : "Answer the question from your own knowledge; there are no documents.",
      is_open ? "" : "{choices}\n",
      is_open ? "your answer in a few words, between <answer> and </answer>."
              : "the number of your option in this form: <answer>Option N</answer>.");
}

std::string template_for(const Record& record, bool has_context, const PromptSetup& setup) {
  const auto usual = [&](bool with_context) {
    return default_template(record, with_context, setup.sampling.is_short(),
                            is_open(record, setup.sampling));
  };
  const Templates chosen =
      chosen_templates(with_own_templates(setup.prompt, record), {usual(false), usual(true)},
                       "Answer the question from this text.\n\n{statement}\n\n");
  return has_context ? chosen.knowledge : chosen.base;
}

Example solved_example(const Record& record, PromptSetup setup) {
  setup.sampling.order = OptionOrder::kFixed;
  setup.sampling.wordings = 1;
  const std::string prompt = QuestionPrompts(record, {kNoContext}, setup).prompt(0);
  const bool open = is_open(record, setup.sampling);
  const std::size_t place = open ? 0 : record.answer(record.choices().size()).value_or(0);
  const std::string answer = (open ? record.accepted_answers() : record.choices()).at(place);
  if (setup.sampling.is_short()) return {prompt, answer};
  return {prompt,
          fmt::format("<answer>{}</answer>", open ? answer : fmt::format("Option {}", place + 1))};
}

}  // namespace

PromptSetup::PromptSetup(PromptOptions given, SampleOptions chosen)
    : prompt(std::move(given)), sampling(std::move(chosen)) {
  examples = Examples(
      prompt, [this](const Record& record) { return solved_example(record, *this); },
      /*needs_choices=*/false);
}

Json PromptSetup::describe(const Record& record) const {
  Json settings = examples.describe();
  const PromptOptions own = with_own_templates(prompt, record);
  if (own.base_template) settings["base_template"] = *own.base_template;
  if (own.knowledge_template) settings["knowledge_template"] = *own.knowledge_template;
  return settings;
}

// A question that `distract` could find no choices for is not thereby an open one.
bool is_open(const Record& record, const SampleOptions& options) {
  if (options.form != AnswerForm::kAuto) return options.form == AnswerForm::kOpen;
  return !record.has("choices") && !record.has("distraction");
}

std::vector<Context> contexts_to_sample(const Record& record, const SampleOptions& options) {
  std::vector<Context> contexts = choose_contexts(record, options.contexts);
  if (options.contexts.empty() || std::ranges::count(options.contexts, kNoContext) > 0) {
    contexts.insert(contexts.begin(), Context{kNoContext});
  }
  return contexts;
}

QuestionPrompts::QuestionPrompts(const Record& record, const Context& context,
                                 const PromptSetup& setup)
    : wordings_(read_wordings(record)),
      choices_(is_open(record, setup.sampling) ? std::vector<std::string>() : record.choices()),
      is_short_(setup.sampling.is_short()),
      rotates_(setup.sampling.order == OptionOrder::kRotated && !choices_.empty()),
      template_(template_for(record, !context.text.empty(), setup)),
      knowledge_(context.text),
      shown_context_(template_.has_context() ? shown_context(record) : ""),
      examples_(setup.examples.without_itself(record).value_or(setup.examples.usual())),
      seed_(Hasher().add(setup.sampling.seed).add(record.id()).add(context.text).finish().low) {
  const SampleOptions& options = setup.sampling;
  if (choices_.empty() && template_.has_choices())
    record.reject(
        "the template or wording has {choices}, and the question is asked with none; use one "
        "without");
  wordings_.resize(std::min<std::size_t>(wordings_.size(), options.wordings));
  // The same in every context, so that two contexts differ in nothing else.
  Random random(Hasher().add(options.seed).add(record.id()).finish().low);
  wording_order_.resize(wordings_.size());
  std::iota(wording_order_.begin(), wording_order_.end(), 0);
  random.shuffle(wording_order_);
  if (!rotates_) return;
  first_rotation_ = random.below(choices_.size());
  // One pass a wording, where that leaves the rotations level or nearly so.
  ties_rotation_to_wording_ =
      options.source == ResponseSource::kScored &&
      (wordings_.size() % choices_.size() == 0 || wordings_.size() >= 4 * choices_.size());
}

// Wordings and rotations both take turns. When their cycles meet, the rotations move on by one, so
// that in the end each wording has had each.
std::size_t QuestionPrompts::rotation(std::size_t response) const {
  if (!rotates_) return 0;
  const std::size_t cycle = std::max<std::size_t>(std::lcm(wordings_.size(), choices_.size()), 1);
  const std::size_t turn =
      ties_rotation_to_wording_ ? wording(response) : response + (response / cycle);
  return first_rotation_ + turn;
}

std::size_t QuestionPrompts::choice_at(std::size_t response, std::size_t place) const {
  return choices_.empty() ? 0 : rotated_order(choices_.size(), rotation(response)).at(place);
}

std::vector<std::string> QuestionPrompts::shown(std::size_t response) const {
  return mapped(rotated_order(choices_.size(), rotation(response)),
                [&](std::size_t choice) { return choices_[choice]; });
}

std::string QuestionPrompts::prompt(std::size_t response) const {
  std::vector<std::string> lines = shown(response);
  for (std::size_t place = 0; std::string& line : lines)
    line.insert(0, is_short_ ? "- " : fmt::format("Option {}: ", ++place));
  return template_.fill({question(response), join(lines, "\n"), knowledge_, shown_context_});
}

}  // namespace kgprobe
