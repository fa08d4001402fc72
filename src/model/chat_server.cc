#include "model/chat_server.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/strings.h"
#include "text/opening_thought.h"

namespace kgprobe {
namespace {

// Such a complaint gives the window, and perhaps the prompt's length, the limit and their sum.
std::optional<std::size_t> window_named_in(std::string_view complaint, std::size_t prompt_tokens,
                                           std::size_t limit) {
  std::optional<std::size_t> window;
  const char* const end = complaint.data() + complaint.size();
  for (const char* at = std::ranges::find(complaint, ':'); at < end;) {
    std::size_t number = 0;
    at = std::max(std::from_chars(at, end, number).ptr, at + 1);
    if (number > prompt_tokens && number != limit && number < window.value_or(SIZE_MAX))
      window = number;
  }
  return window;
}

}  // namespace

// vLLM, SGLang and TGI also refuse a prompt that fits, if the longest reply would not.
ChatCompletion ChatServer::complete_within_window(ChatRequest request) {
  std::size_t& limit = request.decoding.max_new_tokens;
  std::optional<ChatCompletion> shortest;
  while (true) {
    std::string complaint;
    try {
      return endpoint_.complete(request);
    } catch (const RequestRefused& refusal) {
      if (refusal.cause != RequestRefused::Cause::kLength || limit == 1) throw;
      complaint = refusal.what();
    }
    if (shortest) {
      limit /= 2;
      continue;
    }
    ChatRequest trial = request;
    trial.count = trial.decoding.max_new_tokens = 1;
    const std::size_t used = shortest.emplace(endpoint_.complete(trial)).prompt_tokens;
    const std::size_t whole =
        window() ? window().value_or(0) : window_named_in(complaint, used, limit).value_or(0);
    const bool is_known = used > 0 && whole > used + 1 && whole - used <= limit;
    limit = is_known ? whole - used - 1 : limit / 2;
  }
}

void ChatServer::reject_cut_prompt(std::size_t kept_tokens) const {
  const bool cannot_grow =
      ollama_ && ollama_->trained_length && ollama_->window >= ollama_->trained_length;
  if (client_->spec().skips_cut_prompts || cannot_grow) throw PromptRefused(kPromptBeyondWindow);
  throw InputError(fmt::format(
      "{} cut a prompt to {} tokens without saying so; {}, or give the model `skip_cut_prompts: "
      "true` to count such prompts as too long",
      client_->base_url(), kept_tokens,
      ollama_ ? "start Ollama with a larger OLLAMA_CONTEXT_LENGTH, or raise `num_ctx` in the "
                "Modelfile"
              : "widen its window (Ollama's is OLLAMA_CONTEXT_LENGTH) or turn off its truncation"));
}

ChatCompletion ChatServer::ask(const ChatRequest& request) {
  ChatCompletion completion;
  try {
    completion = complete_within_window(request);
  } catch (const RequestRefused& refusal) {
    if (refusal.cause == RequestRefused::Cause::kLength) throw PromptRefused(kPromptBeyondWindow);
    if (refusal.cause == RequestRefused::Cause::kFilter) throw PromptRefused(kPromptFiltered);
    throw InputError(fmt::format("{} refused a request ({}); check the model's settings",
                                 client_->base_url(), refusal.what()));
  }
  restart_watch_.check(*client_, recognition_, [this] { return behaviour_now(); });
  if (cut_watch_->was_cut(endpoint_, request, completion.prompt_tokens))
    reject_cut_prompt(completion.prompt_tokens);
  for (ChatChoice& choice : completion.choices) {
    Reply& reply = choice.reply;
    if (reply.end == Reply::End::kFailed) continue;
    const OpeningThought thought = opening_thought_of(reply.text);
    if (thought.lacks_opener || (template_opens_thought_ && thought.end == 0))
      reply.text.insert(0, kThoughtOpener);
    // Ollama forgets the prompt's start to write on past its window.
    if (ollama_ && completion.prompt_tokens + reply.tokens > window().value_or(SIZE_MAX))
      reply = {.end = Reply::End::kCutOff, .tokens = reply.tokens};
  }
  return completion;
}

}  // namespace kgprobe
