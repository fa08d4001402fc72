#include "kgprobe/model/request_encoder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"

namespace kgprobe {
namespace {

std::string default_format(const Model& model, const FormatOptions& options) {
  const Vocabulary& vocabulary = model.vocabulary();
  const bool has_turns = options.user_turn || options.assistant_turn || options.system_turn;
  return vocabulary.decoder_tokenizer != nullptr && (has_turns || !vocabulary.chat_template.empty())
             ? "chat"
             : "plain";
}

// These shape tokens, so they cannot apply where the server makes those.
bool needs_ids(const FormatOptions& options) {
  return options.format.value_or("chat") != "chat" || options.eos.value_or(false) ||
         options.user_turn || options.assistant_turn || options.system_turn;
}

[[noreturn]] void reject_empty_target(const std::string& target, const Model& model) {
  throw InputError(
      fmt::format("the choice \"{}\" has no tokens for {}; reword it", target, model.name()));
}

// Cuts a reply's ids after the control token that ends its turn.
void cut_after_turn(TokenIds& ids, const BpeTokenizer& tokenizer) {
  const auto is_text = [&](TokenId id) {
    return !tokenizer.is_control(id) || id == tokenizer.unknown_id();
  };
  const auto end = std::ranges::find_if_not(ids, is_text);
  if (end != ids.end()) ids.erase(end + 1, ids.end());
}

}  // namespace

RequestEncoder::RequestEncoder(const Model& model, const FormatOptions& options,
                               const std::vector<Example>& examples, bool targets_are_letters)
    : model_(&model),
      sends_messages_(targets_are_letters && !needs_ids(options) && model.scores_by_chat()) {
  if (sends_messages_) {
    set_up_messages(options, examples);
    return;
  }
  decoder_ = model.vocabulary().decoder_tokenizer;
  format_ = options.format.value_or(default_format(model, options));
  eos_ = options.eos.value_or(decoder_ == nullptr);
  eos_id_ = model.vocabulary().eos_id.value_or(-1);
  description_ = {{"format", format_}, {"eos", eos_}};
  if (options.system_prompt) description_["system_prompt"] = *options.system_prompt;
  if (format_ == "chat") {
    set_up_chat(options, examples);
  } else {
    set_up_text(options, examples);
  }
  if (eos_ && end_of_turn_.empty() && eos_id_ < 0) {
    throw InputError(model.name() + " names no EOS token; leave out --eos");
  }
}

void RequestEncoder::set_up_messages(const FormatOptions& options,
                                     const std::vector<Example>& examples) {
  must_think_ = options.thinking.value_or(false);
  description_ = {{"format", "chat"}, {"eos", false}, {"scored_by", "top_logprobs"}};
  if (options.system_prompt) description_["system_prompt"] = *options.system_prompt;
  if (options.chat_date) description_["chat_date"] = *options.chat_date;
  set_history(options, examples);
}

void RequestEncoder::set_history(const FormatOptions& options,
                                 const std::vector<Example>& examples) {
  if (options.system_prompt) history_.push_back({"system", *options.system_prompt});
  for (const Example& example : examples) {
    history_.insert(history_.end(), {{"user", example.prompt}, {"assistant", example.reply}});
  }
}

ScoreRequest RequestEncoder::encode_messages(const std::string& prompt, std::size_t letters) const {
  constexpr std::size_t kAlphabet = 26;
  if (letters > kAlphabet)
    throw InputError("a chat server scores only the letters A to Z; use fewer choices");
  Json chat;
  for (const ChatMessage& message : history_)
    chat["messages"].push_back({{"role", message.role}, {"content", message.text}});
  chat["messages"].push_back({{"role", "user"}, {"content", prompt}});
  if (description_.contains("chat_date")) chat["chat_date"] = description_.at("chat_date");
  return {.prompt = {}, .targets = std::vector<TokenIds>(letters), .chat = dumped(chat)};
}

void RequestEncoder::set_up_text(const FormatOptions& options,
                                 const std::vector<Example>& examples) {
  if (decoder_ != nullptr) description_["separator"] = separator_ = options.separator.value_or(" ");
  if (options.system_prompt) opening_ = *options.system_prompt + "\n\n";
  for (const Example& example : examples) {
    opening_ += fmt::format("{}{}{}\n\n", trim_end(example.prompt, " "),
                            decoder_ != nullptr ? separator_ : " ", example.reply);
  }
}

void RequestEncoder::set_up_chat(const FormatOptions& options,
                                 const std::vector<Example>& examples) {
  const Vocabulary& vocabulary = model_->vocabulary();
  if (decoder_ == nullptr)
    throw InputError(model_->name() + " has no chat format; use --format plain or paper");
  if (options.user_turn && options.assistant_turn) {
    chat_.emplace(
        ChatTurns{options.system_turn.value_or(""), *options.user_turn, *options.assistant_turn});
    if (options.system_turn) description_["system_turn"] = *options.system_turn;
    description_.update(
        {{"user_turn", *options.user_turn}, {"assistant_turn", *options.assistant_turn}});
  } else if (options.user_turn || options.assistant_turn || options.system_turn) {
    throw InputError(
        "turn markers need both `user_turn` and `assistant_turn`; add what is missing");
  } else if (vocabulary.chat_template.empty()) {
    throw InputError(
        model_->name() +
        " has no chat template; give `user_turn` and `assistant_turn`, or use --format plain");
  } else {
    const std::string date = options.chat_date.value_or(kDefaultChatDate);
    Json variables = vocabulary.special_tokens;
    variables["enable_thinking"] = options.thinking.value_or(false);
    chat_.emplace(model_->name(), vocabulary.chat_template, std::move(variables), date);
    must_think_ = options.thinking.value_or(false) && contains(vocabulary.chat_template, "think");
    if (contains(vocabulary.chat_template, "strftime_now")) description_["chat_date"] = date;
  }
  thinks_ = must_think_ || (options.thinking != false && !chat_->thought_start().empty());

  set_history(options, examples);
  for (const ChatMessage& message : history_) {
    shielded_history_.push_back({message.role, decoder_->shield(message.text)});
  }
  // A template may refuse these roles, and should do so before any work.
  dialogue(shielded_history_, "Sample", thinks_);
  const std::string after_reply = chat_ ? chat_->after_reply() : "";
  const TokenIds closing = decoder_->encode_markup(after_reply);
  if (eos_ && std::ranges::any_of(closing, [&](TokenId id) { return decoder_->is_control(id); })) {
    end_of_turn_ = after_reply;
  }
}

std::string RequestEncoder::dialogue(std::vector<ChatMessage> history, std::string prompt,
                                     bool may_think) const {
  history.push_back({"user", std::move(prompt)});
  if (!chat_) return "";
  return may_think ? chat_->before_thought(history) : chat_->before_reply(history);
}

std::string RequestEncoder::full_text(const std::string& prompt) const {
  return chat_ ? dialogue(history_, prompt, thinks_) : opening_ + prompt;
}

std::string RequestEncoder::scored_text(const std::string& prompt) const {
  if (chat_) return dialogue(history_, prompt, /*may_think=*/false);
  std::string text = opening_;
  for (const ChatMessage& message : history_) text += message.text + "\n\n";
  return text + prompt;
}

ScoreRequest RequestEncoder::encode(const std::string& prompt,
                                    const std::vector<std::string>& targets) const {
  Memory memory;
  return encode(prompt, targets, memory);
}

ScoreRequest RequestEncoder::encode(const std::string& prompt,
                                    const std::vector<std::string>& targets, Memory& memory) const {
  if (must_think_)
    throw InputError("a choice is scored with no thought before it; leave out --thinking");
  if (sends_messages_) return encode_messages(prompt, targets.size());
  const bool is_apart = decoder_ == nullptr || format_ == "paper";
  ScoreRequest request =
      is_apart ? encode_apart(prompt, targets, memory) : encode_joined(prompt, targets, memory);
  if (request.prompt.empty()) throw InputError("the prompt has no tokens of its own; lengthen it");
  for (TokenIds& target : request.targets) {
    if (!end_of_turn_.empty()) cut_after_turn(target, *decoder_);
    if (eos_ && end_of_turn_.empty()) target.push_back(eos_id_);
  }
  check_length(request);
  return request;
}

ScoreRequest RequestEncoder::encode_apart(const std::string& prompt,
                                          const std::vector<std::string>& targets,
                                          Memory& memory) const {
  const Tokenizer& tokenizer = *model_->vocabulary().tokenizer;
  for (const std::string& target : std::span(targets).subspan(memory.targets.size())) {
    TokenIds ids = tokenizer.encode(separator_ + target);
    if (ids.empty()) reject_empty_target(target, *model_);
    memory.targets.push_back(std::move(ids));
  }
  ScoreRequest request{.prompt = tokenizer.encode(opening_ + prompt), .targets = memory.targets};
  if (decoder_ == nullptr) request.prompt.push_back(eos_id_);
  return request;
}

std::string RequestEncoder::markup_before_reply(const std::string& prompt, bool may_think) const {
  return chat_ ? dialogue(shielded_history_, decoder_->shield(prompt), may_think)
               : opening_ + prompt;
}

TokenIds RequestEncoder::encode_prompt(const std::string& prompt) const {
  if (decoder_ != nullptr)
    return tokens_from_start(trim_end(markup_before_reply(prompt, thinks_), " "));
  TokenIds ids = model_->vocabulary().tokenizer->encode(opening_ + prompt);
  ids.push_back(eos_id_);
  return ids;
}

TokenIds RequestEncoder::stop_ids() const {
  TokenIds ids = model_->stop_ids();
  if (!chat_) return ids;
  TokenIds closing = decoder_->encode_markup(chat_->after_reply());
  cut_after_turn(closing, *decoder_);
  if (!closing.empty() && decoder_->is_control(closing.back())) ids.push_back(closing.back());
  return ids;
}

TokenIds RequestEncoder::tokens_from_start(std::string_view text) const {
  TokenIds ids = chat_ ? decoder_->encode_markup(text) : decoder_->encode(text);
  const TokenIds& bos = decoder_->opening_ids();
  if (std::ranges::mismatch(bos, ids).in1 != bos.end())
    ids.insert(ids.begin(), bos.begin(), bos.end());
  return ids;
}

// Tokens are a text's BPE exactly when each neighbouring pair is. So prompts that end in the same
// tokens, some of which the choices leave alone, have the same tokens after those too.
ScoreRequest RequestEncoder::encode_joined(const std::string& prompt,
                                           const std::vector<std::string>& targets,
                                           Memory& memory) const {
  constexpr std::size_t kLastBytes = 32;
  constexpr std::size_t kLastTokens = 8;
  const std::string head = markup_before_reply(prompt, /*may_think=*/false);
  TokenIds alone = tokens_from_start(trim_end(head, " "));
  std::string last_text = head.substr(head.size() - std::min(head.size(), kLastBytes));
  const auto last_ids = std::span(alone).last(std::min(alone.size(), kLastTokens));
  if (last_ids.size() == kLastTokens && memory.resplit <= kLastTokens / 2 &&
      last_text == memory.last_text && std::ranges::equal(last_ids, memory.last_ids)) {
    alone.resize(alone.size() - memory.resplit);
    return {.prompt = std::move(alone), .targets = memory.targets};
  }
  ScoreRequest request = split_at_join(head, alone, targets);
  memory = {.targets = request.targets,
            .last_text = std::move(last_text),
            .last_ids = {last_ids.begin(), last_ids.end()},
            .resplit = alone.size() - request.prompt.size()};
  return request;
}

// Each choice is tokenised with the prompt, since a token may span the join. The prompt is then
// what they all start with, so that every choice is scored from the same place.
ScoreRequest RequestEncoder::split_at_join(const std::string& head, const TokenIds& alone,
                                           const std::vector<std::string>& targets) const {
  const std::string lead =
      chat_ || separator_.empty() ? head : std::string(trim_end(head, " ")) + separator_;

  ScoreRequest request{.prompt = alone, .targets = {}};
  for (const std::string& target : targets) {
    const std::string reply =
        chat_ ? chat_->reply(decoder_->shield(target)) + end_of_turn_ : target;
    const TokenIds& whole = request.targets.emplace_back(tokens_from_start(lead + reply));
    if (whole == alone || whole.empty()) reject_empty_target(target, *model_);
    request.prompt.erase(
        std::ranges::mismatch(request.prompt, std::span(whole).first(whole.size() - 1)).in1,
        request.prompt.end());
  }
  for (TokenIds& whole : request.targets)
    whole.erase(whole.begin(), whole.begin() + std::ssize(request.prompt));
  return request;
}

void RequestEncoder::check_length(const ScoreRequest& request) const {
  std::size_t longest = 0;
  for (const TokenIds& target : request.targets) longest = std::max(longest, target.size());
  const std::size_t length = decoder_ != nullptr ? request.prompt.size() + longest
                                                 : std::max(request.prompt.size(), longest);
  if (length <= model_->max_tokens()) return;
  throw TooLongError(fmt::format(
      "{} is too long: {} tokens{}, and the limit for {} is {}; shorten it{}",
      longest > request.prompt.size() ? "a choice" : "the prompt", length,
      decoder_ != nullptr ? " for the prompt and the longest choice" : "", model_->name(),
      model_->max_tokens(),
      model_->max_tokens() < model_->most_possible_tokens() ? ", or raise --max-tokens" : ""));
}

}  // namespace kgprobe
