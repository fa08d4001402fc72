#include "model/chat_server.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ranges>

#include "base/strings.h"
#include "text/opening_thought.h"

namespace kgprobe {
namespace {

// Its answer is short, and open enough that two models seldom agree on the odds.
constexpr const char* kFixedQuestion = "Name an animal. Reply with one word.";
constexpr std::size_t kFixedAnswerTokens = 16;
constexpr std::size_t kShortThoughtTokens = 384;
constexpr std::size_t kComparedTokens = 6;

std::string short_hash(std::string_view text) {
  return Hasher().add(text).finish().hex().substr(0, 16);
}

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

std::string served_subject(const ServerClient& client, const std::string& name) {
  const std::string extra = dumped(client.spec().extra);
  return Hasher().add(client.base_url()).add(name).add(extra).finish().hex();
}

ChatServer::ChatServer(std::shared_ptr<const ServerClient> client, std::string name,
                       const ModelOptions& options, ModelListing listing, bool should_think)
    : client_(std::move(client)),
      name_(std::move(name)),
      listing_(std::move(listing)),
      endpoint_(*client_, name_, should_think,
                listing_.is_llama_cpp || contains(ascii_lower(name_ + listing_.weights), "llama")) {
  std::optional<ChatCompletion> answer = find_accepted_form();
  if (answer && answer->is_from_ollama) {
    ollama_ = look_up_ollama_model(*client_, name_);
    listing_.window = ollama_->window;
  }
  // Only these two can be set up with another, and TGI would make this a repetition penalty of 2.
  if (ollama_ || listing_.is_llama_cpp) endpoint_.offer("presence_penalty", 0);
  if (answer) settle_thinking(*answer, should_think);
  lists_tokens_ = answer && !answer->choices.front().likeliest.empty();
  cut_watch_ = std::make_unique<CutWatch>(answer ? answer->prompt_tokens : 0);
  recognition_ = recognise(name_, options,
                           fmt::format("chat {} {}", served_subject(*client_, name_), should_think),
                           behaviour_in(answer), [this] { return behaviour_now(); });
}

std::optional<ChatCompletion> ChatServer::try_probe(const ChatRequest& request) {
  try {
    return endpoint_.complete(request);
  } catch (const RequestRefused& refusal) {
    if (request.decoding.temperature == 0 && contains(refusal.what(), "temperature"))
      takes_greedy_ = false;
    return std::nullopt;
  } catch (const ServerDown&) {
    throw;
  } catch (const NetworkError&) {
    return std::nullopt;
  } catch (const RouteNotFound&) {
    return std::nullopt;  // The first real request will say so.
  }
}

std::optional<ChatCompletion> ChatServer::ask_fixed_question(std::size_t tokens) {
  const bool is_greedy = takes_greedy_;
  ChatRequest request = ChatRequest::probe(
      kFixedQuestion, {.temperature = is_greedy ? 0.0 : 1.0, .max_new_tokens = tokens});
  request.lists_tokens = lists_tokens_;
  std::optional<ChatCompletion> answer = try_probe(request);
  return answer || is_greedy == takes_greedy_ ? answer : ask_fixed_question(tokens);
}

// Not every server says which field it refuses.
std::optional<ChatCompletion> ChatServer::find_accepted_form() {
  for (const bool is_standard : {false, true}) {
    endpoint_.keep_to_standard(is_standard);
    for (const bool lists : {true, false}) {
      lists_tokens_ = lists;
      if (auto answer = ask_fixed_question(kFixedAnswerTokens)) return answer;
    }
  }
  endpoint_.keep_to_standard(false);
  return std::nullopt;
}

void ChatServer::settle_thinking(ChatCompletion& answer, bool should_think) {
  const auto shows_thought = [&](const ChatChoice& choice) {
    const OpeningThought thought = opening_thought_of(choice.reply.text);
    template_opens_thought_ = thought.lacks_opener;
    return choice.has_thought || thought.is_open;
  };
  thinks_ = shows_thought(answer.choices.front());
  // A thought that the template opened has no marker until its end.
  if (!thinks_ && answer.choices.front().reply.end == Reply::End::kCutOff) {
    if (const auto whole = ask_fixed_question(kShortThoughtTokens))
      thinks_ = shows_thought(whole->choices.front());
  }
  if (thinks_ == should_think || template_opens_thought_) return;
  // Ollama and OpenAI take this in place of a template's variable.
  endpoint_.offer("reasoning_effort", should_think ? "medium" : "none");
  const auto again = ask_fixed_question(kFixedAnswerTokens);
  if (again && shows_thought(again->choices.front()) == should_think) {
    answer = *again;
    thinks_ = should_think;
  } else {
    endpoint_.offer("reasoning_effort", nullptr);
  }
}

std::optional<Behaviour> ChatServer::behaviour_in(
    const std::optional<ChatCompletion>& answer) const {
  if (!answer) return std::nullopt;
  const ChatChoice& choice = answer->choices.front();
  const std::string digest = ollama_ ? look_up_ollama_model(*client_, name_).digest : "";
  Behaviour behaviour{.identity = short_hash(fmt::format("{} {} {} {}", answer->model,
                                                         listing_.weights, digest, thinks_))};
  if (takes_greedy_) behaviour.text = short_hash(choice.reply.text);
  for (const ListedToken& token : choice.likeliest | std::views::take(kComparedTokens))
    behaviour.numbers.try_emplace(token.text, token.logprob);
  return behaviour;
}

std::optional<Behaviour> ChatServer::behaviour_now() {
  return behaviour_in(ask_fixed_question(kFixedAnswerTokens));
}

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
