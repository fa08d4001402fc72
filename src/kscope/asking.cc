#include "kscope/asking.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kgprobe/base/hash.h"
#include "kgprobe/base/random.h"

namespace kgprobe {
namespace {

// The context comes before all that varies, so that a decoder computes it once.
std::string opening_of(const Record& record, const std::string& context, bool is_short,
                       bool is_open) {
  if (is_short) {
    return fmt::format("Answer the question {}{}.\n\n{}{}",
                       context.empty() ? "" : "from this text, ",
                       is_open ? "in a few words only" : "with one of its options only", context,
                       context.empty() ? "" : "\n\n");
  }
  const Json& role = member(record.fields, "role");
  return fmt::format(
      "You are a {}. {}\n\n", role.is_string() ? role.get<std::string>() : "helpful assistant",
      context.empty() ? "Answer the question from your own knowledge; there are no documents."
                      : "Answer the question from these documents.\n\nDocuments:\n" + context);
}

}  // namespace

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

Asking::Asking(const Record& record, std::vector<std::string> choices, const Context& context,
               const SampleOptions& options)
    : wordings_(read_wordings(record)),
      choices_(std::move(choices)),
      is_short_(options.is_short()),
      rotates_(options.order == OptionOrder::kRotated && !choices_.empty()),
      opening_(opening_of(record, context.text, is_short_, choices_.empty())),
      seed_(Hasher().add(options.seed).add(record.id()).add(context.text).finish().low) {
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
std::size_t Asking::rotation(std::size_t response) const {
  if (!rotates_) return 0;
  const std::size_t turn =
      ties_rotation_to_wording_
          ? wording(response)
          : response + (response / std::lcm(wordings_.size(), choices_.size()));
  return first_rotation_ + turn;
}

std::size_t Asking::choice_at(std::size_t response, std::size_t place) const {
  return (place + rotation(response)) % choices_.size();
}

std::vector<std::string> Asking::shown(std::size_t response) const {
  std::vector<std::string> options(choices_.size());
  for (std::size_t place = 0; place < options.size(); ++place)
    options[place] = choices_[choice_at(response, place)];
  return options;
}

std::string Asking::prompt(std::size_t response) const {
  std::string text = fmt::format("{}Question: {}\n", opening_, question(response));
  if (is_short_ && !choices_.empty()) text += "Options:\n";
  for (std::size_t place = 0; const std::string& option : shown(response)) {
    text +=
        is_short_ ? fmt::format("- {}\n", option) : fmt::format("Option {}: {}\n", ++place, option);
  }
  if (is_short_) return text + "Answer:";
  return text + "\nReason briefly, step by step. Then give " +
         (choices_.empty() ? "your answer in a few words, between <answer> and </answer>."
                           : "the number of your option in this form: <answer>Option N</answer>.");
}

}  // namespace kgprobe
