#include "kgprobe/acceptance/prompter.h"

#include <fmt/format.h>

#include "kgprobe/base/error.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

constexpr const char* kKnowledgeOpening =
    "Choose the answer using only the context below.\nContext: {statement}\n";

std::string default_base_template(const std::string& target) {
  return fmt::format(
      "Question: {{question}}\nAnswer Choices: {{choices}}\nReply with the {} of the correct "
      "choice.",
      target == "letter" ? "letter" : "exact text");
}

template <typename T>
void inherit(std::optional<T>& option, const Record& record, std::string_view key) {
  const Json& recorded = member(record.require("model"), key);
  if (option || recorded.is_null()) return;
  try {
    option = recorded.get<T>();
  } catch (const Json::exception&) {
    record.reject_field(fmt::format("model.{}", key), "as `kgprobe score` wrote it");
  }
}

}  // namespace

PromptOptions inherit_options(PromptOptions options, const Record& record) {
  inherit(options.format.format, record, "format");
  inherit(options.format.eos, record, "eos");
  inherit(options.target, record, "target");
  inherit(options.reduce, record, "reduce");
  inherit(options.base_template, record, "base_template");
  return options;
}

Prompter::Prompter(const Model& model, const PromptOptions& options)
    : model_(&model),
      encoder_(model, options.format),
      target_(options.target.value_or("text")),
      reduce_(options.reduce.value_or("sum")),
      base_text_(options.base_template.value_or(default_base_template(target_))),
      knowledge_text_(options.knowledge_template.value_or(kKnowledgeOpening + base_text_)),
      base_(base_text_),
      knowledge_(knowledge_text_) {}

Prompt Prompter::prompt(const Record& record, std::optional<std::string_view> statement) const {
  const std::string question = record.question();
  std::vector<std::string> targets = record.choices();
  std::vector<std::string> listed;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    listed.push_back(fmt::format("({}) {}", choice_label(i), targets[i]));
    if (target_ == "letter") targets[i] = choice_label(i);
  }
  const std::string choices = join(listed, " ");
  std::string text =
      (statement ? knowledge_ : base_)
          .fill({.question = question, .choices = choices, .statement = statement.value_or("")});
  try {
    ScoreRequest request = encoder_.encode(text, targets);
    return {.text = std::move(text), .targets = std::move(targets), .request = std::move(request)};
  } catch (const InputError& error) {
    record.reject(fmt::format("question {}{}: {}", record.id(),
                              statement ? ", with a statement" : "", error.what()));
  }
}

Json Prompter::describe() const {
  Json fields = {
      {"name", model_->name()}, {"fingerprint", model_->fingerprint()}, {"dtype", model_->dtype()}};
  fields.update(encoder_.describe());
  fields.update({{"target", target_}, {"reduce", reduce_}, {"base_template", base_text_}});
  return fields;
}

}  // namespace kgprobe
