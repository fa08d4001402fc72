#include "studies/rag/asker.h"

namespace kgprobe::rag {
namespace {

constexpr const char* kBaseTemplate =
    "Answer the question in a few words only.\n\nQuestion: {question}\nAnswer:";
// The passages come before the question, so that prompts with the same first ones share their work.
constexpr const char* kKnowledgeTemplate =
    "Answer the question from these passages, in a few words only. If they do not give the answer, "
    "say \"unknown\".\n\n{statement}\n\nQuestion: {question}\nAnswer:";

constexpr const char* kPassagesLead =
    "Answer from these passages. If they do not give the answer, say "
    "\"unknown\".\n\n{statement}\n\n";
constexpr std::size_t kBriefTokens = 64;
constexpr std::size_t kFreeTokens = 256;

}  // namespace

Templates templates_for(const PromptOptions& options, const Record& record) {
  Templates templates = chosen_templates(with_own_templates(options, record),
                                         {kBaseTemplate, kKnowledgeTemplate}, kPassagesLead);
  if (PromptTemplate(templates.base).has_choices() ||
      PromptTemplate(templates.knowledge).has_choices())
    record.reject(
        "the template or wording has {choices}, and the question is asked with none; use one "
        "without");
  return templates;
}

Examples solved_examples(const PromptOptions& options) {
  const auto word = [&](const Record& record) {
    const PromptTemplate base(templates_for(options, record).base);
    return Example{
        base.fill({record.question(), "", "", base.has_context() ? shown_context(record) : ""}),
        record.accepted_answers().at(0)};
  };
  return {options, word, /*needs_choices=*/false};
}

std::optional<std::string> logged_response(const Record& record) {
  if (!record.has("response")) return std::nullopt;
  const std::string text(trim_white_space(record.text("response")));
  return text.empty() ? std::nullopt : std::optional(text);
}

Asker::Asker(const Run& run)
    : runtime_(&run.probed(/*only_samples=*/true)),
      options_(run.settings().prompt),
      responder_(*runtime_, options_.format),
      examples_(solved_examples(options_)),
      can_score_(!runtime_->model().is_served() && options_.format.thinking != true),
      has_own_prompt_(options_.base_template || options_.knowledge_template ||
                      options_.format.system_prompt) {
  const bool is_served = runtime_->model().is_served();
  decoding_ = {
      .temperature = 0,
      .max_new_tokens = run.settings().max_new_tokens.value_or(
          (has_own_prompt_ || is_served ? kFreeTokens : kBriefTokens) +
          (options_.format.thinking == true ? kThoughtTokens : 0)),
      // Outside a chat, nothing else ends a reply.
      .is_one_line = !is_served && responder_.encoder({})->describe().at("format") != "chat"};
}

Json Asker::describe(const Record& record) const {
  const Model& model = runtime_->model();
  const Templates templates = templates_for(options_, record);
  Json settings = {
      {"name", model.name()}, {"fingerprint", model.fingerprint()}, {"dtype", model.dtype()}};
  settings.update(responder_.describe());
  if (can_score_) settings.update(responder_.encoder({})->describe());
  settings.update({{"base_template", templates.base},
                   {"knowledge_template", templates.knowledge},
                   {"max_new_tokens", decoding_.max_new_tokens}});
  if (model.options().max_tokens) settings["max_tokens"] = *model.options().max_tokens;
  settings.update(examples_.describe());
  return settings;
}

Question::Question(const Asker& asker, const Record& record)
    : asker_(&asker),
      question_(record.question()),
      base_(templates_for(asker.options_, record).base),
      knowledge_(templates_for(asker.options_, record).knowledge),
      context_(base_.has_context() || knowledge_.has_context() ? shown_context(record) : ""),
      examples_(asker.examples_.without_itself(record).value_or(asker.examples_.usual())),
      encoder_(asker.responder_.encoder(examples_)) {}

std::string Question::prompt(std::optional<std::string_view> passages) const {
  return (passages ? knowledge_ : base_).fill({question_, "", passages.value_or(""), context_});
}

// Only a server knows its window, and says so of each prompt.
bool Question::fits(const std::string& passages) const {
  if (!encoder_) return true;
  const Model& model = asker_->runtime_->model();
  const std::size_t room = model.vocabulary().decoder_tokenizer == nullptr
                               ? 0
                               : std::min(asker_->decoding_.max_new_tokens, model.max_tokens() / 4);
  return encoder_->encode_prompt(prompt(passages)).size() + room <= model.max_tokens();
}

std::optional<ScoreRequest> Question::scoring(const std::string& text,
                                              const std::vector<std::string>& targets) const {
  if (!asker_->can_score_ || targets.empty()) return std::nullopt;
  try {
    return encoder_->encode(text, targets);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace kgprobe::rag
