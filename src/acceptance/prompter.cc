#include "kgprobe/acceptance/prompter.h"

#include <fmt/format.h>

#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/dataset/contexts.h"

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

// Without case, spacing or a closing mark.
std::string comparable(const std::string& text) {
  std::string letters = lower(composed(trim_end(trim(text), "?.:! "), Composition::kCompatible));
  std::erase_if(letters, [](char one) { return trim({&one, 1}).empty(); });
  return letters;
}

std::string shown_context(const Record& record) {
  const std::vector<Context> contexts = read_contexts(record);
  const auto gold = std::ranges::find(contexts, "gold", &Context::name);
  if (gold != contexts.end()) return gold->text;
  if (contexts.size() == 1) return contexts.front().text;
  if (!record.fields.contains("context"))
    record.reject(
        "the template has {context}, and the question has no `context`; add one, or name its "
        "column with `columns`");
  return "";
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

PromptOptions with_own_templates(PromptOptions options, const Record& record) {
  if (!record.has("templates")) return options;
  const Json& templates = record.require("templates");
  const auto read = [&](const char* key, bool takes_statement) {
    const Json& text = member(templates, key);
    try {
      check_template(text.is_string() ? text.get<std::string>() : "", takes_statement);
    } catch (const InputError& error) {
      record.reject(fmt::format("`{}`: {}", key, error.what()));
    }
    return text.get<std::string>();
  };
  if (templates.size() != 2 || !templates.contains("base_template") ||
      !templates.contains("knowledge_template")) {
    record.reject(
        "a wording has two keys, `base_template` and `knowledge_template`; give just those");
  }
  options.base_template = read("base_template", false);
  options.knowledge_template = read("knowledge_template", true);
  return options;
}

Prompters::Prompters(const Model& model, PromptOptions options)
    : model_(&model),
      options_(std::move(options)),
      prompter_(std::make_shared<Prompter>(model, options_)) {}

const std::shared_ptr<const Prompter>& Prompters::for_record(const Record& record) {
  if (const Json& own = member(record.fields, "templates"); own != templates_) {
    prompter_ = std::make_shared<Prompter>(*model_, with_own_templates(options_, record));
    templates_ = own;
  }
  return prompter_;
}

Prompter::Prompter(const Model& model, const PromptOptions& options)
    : model_(&model),
      target_(options.target.value_or("text")),
      reduce_(options.reduce.value_or("sum")),
      base_text_(options.base_template.value_or(default_base_template(target_))),
      knowledge_text_(options.knowledge_template.value_or(kKnowledgeOpening + base_text_)),
      base_(base_text_),
      knowledge_(knowledge_text_),
      format_(options.format) {
  read_examples(options);
  encoder_ = std::make_shared<RequestEncoder>(
      model, format_, examples_without([](const SolvedQuestion&) { return false; }),
      target_ == "letter");
}

void Prompter::read_examples(const PromptOptions& options) {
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
    if (examples_.size() >= wanted && (!record->has("choices") || !record->has("answer"))) continue;
    const Prompt worded = QuestionPrompter(*this, *record).word(std::nullopt);
    const auto answer = record->answer(worded.targets.size());
    if (!answer) record->reject("an example needs its answer; add it");
    examples_.push_back({.example = {.prompt = worded.text, .reply = worded.targets[*answer]},
                         .question = comparable(record->question()),
                         .answer = comparable(record->choices()[*answer])});
  }
  shots_ = options.shots.value_or(examples_.size());
  if (examples_.size() < shots_) {
    throw InputError(fmt::format("{} holds only {}; lower `shots`", options.examples,
                                 counted(examples_.size(), "example")));
  }
}

std::vector<Example> Prompter::examples_without(
    const std::function<bool(const SolvedQuestion&)>& is_left_out) const {
  std::vector<Example> shown;
  for (const SolvedQuestion& solved : examples_) {
    if (shown.size() < shots_ && !is_left_out(solved)) shown.push_back(solved.example);
  }
  return shown;
}

std::shared_ptr<const RequestEncoder> Prompter::encoder_for(
    const std::string& question, const std::vector<std::string>& choices) const {
  if (shots_ == 0) return encoder_;
  // Many questions share a stem such as "Which is true?", so the answer must match too.
  const auto is_itself = [&, own = comparable(question)](const SolvedQuestion& solved) {
    return solved.question == own && std::ranges::count(choices, solved.answer, comparable) > 0;
  };
  if (std::ranges::none_of(std::span(examples_).first(shots_), is_itself)) return encoder_;
  return std::make_shared<RequestEncoder>(*model_, format_, examples_without(is_itself),
                                          target_ == "letter");
}

Prompt Prompter::prompt(const Record& record, std::optional<std::string_view> statement) const {
  return QuestionPrompter(*this, record).prompt(statement);
}

Json Prompter::describe() const {
  Json fields = {
      {"name", model_->name()}, {"fingerprint", model_->fingerprint()}, {"dtype", model_->dtype()}};
  fields.update(encoder_->describe());
  fields.update({{"target", target_}, {"reduce", reduce_}, {"base_template", base_text_}});
  // A hash, so that results can be shared without the examples' data set.
  Hasher shown;
  for (const SolvedQuestion& solved : std::span(examples_).first(shots_))
    shown.add(solved.example.prompt).add(solved.example.reply);
  if (shots_ > 0) fields.update({{"shots", shots_}, {"examples", shown.finish().hex()}});
  return fields;
}

QuestionPrompter::QuestionPrompter(const Prompter& prompter, const Record& record)
    : prompter_(&prompter),
      where_(record.origin + (record.has("id") ? ": question " + record.id() : "")),
      question_(record.question()),
      targets_(record.choices()),
      encoder_(prompter.encoder_for(question_, targets_)) {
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
