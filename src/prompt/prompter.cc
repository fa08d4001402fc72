#include "prompt/prompter.h"

#include <fmt/format.h>

#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

Templates scoring_templates(const PromptOptions& options, const std::string& target) {
  const std::string lead =
      "Choose the answer using only the context below.\nContext: {statement}\n";
  const std::string base = fmt::format(
      "Question: {{question}}\nAnswer Choices: {{choices}}\nReply with the {} of the correct "
      "choice.",
      target == "letter" ? "letter" : "exact text");
  return chosen_templates(options, {base, lead + base}, lead);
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
  inherit(options.format.separator, record, "separator");
  inherit(options.format.system_prompt, record, "system_prompt");
  inherit(options.format.chat_date, record, "chat_date");
  inherit(options.format.system_turn, record, "system_turn");
  inherit(options.format.user_turn, record, "user_turn");
  inherit(options.format.assistant_turn, record, "assistant_turn");
  inherit(options.target, record, "target");
  inherit(options.reduce, record, "reduce");
  inherit(options.base_template, record, "base_template");
  return options;
}

Prompters::Prompters(const Model& model, PromptOptions options)
    : model_(&model),
      options_(std::move(options)),
      prompter_(std::make_shared<Prompter>(model, options_)) {}

const std::shared_ptr<const Prompter>& Prompters::for_record(const Record& record) {
  if (const Json& own = record["templates"]; own != templates_) {
    prompter_ = std::make_shared<Prompter>(*model_, with_own_templates(options_, record));
    templates_ = own;
  }
  return prompter_;
}

Prompter::Prompter(const Model& model, const PromptOptions& options)
    : model_(&model),
      target_(options.target.value_or("text")),
      reduce_(options.reduce.value_or("sum")),
      templates_(scoring_templates(options, target_)),
      base_(templates_.base),
      knowledge_(templates_.knowledge),
      format_(options.format) {
  examples_ = Examples(
      options,
      [&](const Record& record) {
        const Prompt worded = QuestionPrompter(*this, record).word(std::nullopt);
        return Example{worded.text,
                       worded.targets.at(record.answer(worded.targets.size()).value_or(0))};
      },
      /*needs_choices=*/true);
  encoder_ =
      std::make_shared<RequestEncoder>(model, format_, examples_.usual(), target_ == "letter");
}

std::shared_ptr<const RequestEncoder> Prompter::encoder_for(const Record& record) const {
  const auto own = examples_.without_itself(record);
  return own ? std::make_shared<RequestEncoder>(*model_, format_, *own, target_ == "letter")
             : encoder_;
}

Prompt Prompter::prompt(const Record& record, std::optional<std::string_view> statement) const {
  return QuestionPrompter(*this, record).prompt(statement);
}

Json Prompter::describe() const {
  Json fields = {
      {"name", model_->name()}, {"fingerprint", model_->fingerprint()}, {"dtype", model_->dtype()}};
  fields.update(encoder_->describe());
  fields.update({{"target", target_}, {"reduce", reduce_}, {"base_template", templates_.base}});
  fields.update(examples_.describe());
  return fields;
}

QuestionPrompter::QuestionPrompter(const Prompter& prompter, const Record& record)
    : prompter_(&prompter),
      where_(record.origin + (record.has("id") ? ": question " + record.id() : "")),
      question_(record.question()),
      targets_(record.choices()),
      encoder_(prompter.encoder_for(record)) {
  if (prompter.base_.has_context() || prompter.knowledge_.has_context())
    context_ = shown_context(record);
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    listed_choices_ += fmt::format("{}({}) {}", i == 0 ? "" : " ", choice_label(i), targets_[i]);
    if (prompter.target_ == "letter") targets_[i] = choice_label(i);
  }
}

Prompt QuestionPrompter::word(std::optional<std::string_view> statement) const {
  const PromptTemplate& wording = statement ? prompter_->knowledge_ : prompter_->base_;
  return {.text = wording.fill({question_, listed_choices_, statement.value_or(""), context_}),
          .targets = targets_,
          .encoder = encoder_};
}

bool QuestionPrompter::fits(std::string_view statement) {
  try {
    encoder_->encode(word(statement).text, targets_, memory_);
    return true;
  } catch (const TooLongError&) {
    return false;
  }
}

Prompt QuestionPrompter::prompt(std::optional<std::string_view> statement) {
  const auto placed = [&](const InputError& error) {
    return fmt::format("{}{}: {}", where_, statement ? ", with a statement" : "", error.what());
  };
  Prompt worded = word(statement);
  try {
    worded.request = encoder_->encode(worded.text, targets_, memory_);
    return worded;
  } catch (const TooLongError& error) {
    throw TooLongError(placed(error));
  } catch (const InputError& error) {
    throw InputError(placed(error));
  }
}

}  // namespace kgprobe
