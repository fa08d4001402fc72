#include "kgprobe/text/chat_format.h"

#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "text/jinja/template.h"
#include "text/opening_thought.h"

namespace kgprobe {
namespace {

constexpr std::string_view kPlaceholder = "{text}";
constexpr const char* kSampleQuestion = "SampleQuestion";
constexpr std::string_view kSampleReply = "SampleReply";

[[noreturn]] void refuse(const std::string& model_name, const std::string& problem) {
  throw InputError("the chat template of " + model_name + " cannot be used (" + problem +
                   "); give the turn markers as `user_turn`, `assistant_turn` and `system_turn`, "
                   "or use --format plain");
}

template <typename Action>
auto or_refuse(const std::string& model_name, const Action& action) {
  try {
    return action();
  } catch (const jinja::TemplateError& error) {
    refuse(model_name, error.what());
  }
}

std::string render_turns(const ChatTurns& turns, const std::vector<ChatMessage>& messages,
                         bool opens_reply) {
  std::string text;
  for (const ChatMessage& message : messages) {
    if (message.role == "system" && turns.system.empty()) {
      throw InputError("a system prompt needs `system_turn` beside the other turn markers; add it");
    }
    const std::string& other = message.role == "user" ? turns.user : turns.assistant;
    text +=
        replace_all(message.role == "system" ? turns.system : other, kPlaceholder, message.text);
  }
  return opens_reply ? text + turns.assistant.substr(0, turns.assistant.find(kPlaceholder)) : text;
}

}  // namespace

ChatFormat::ChatFormat(std::string model_name, const std::string& jinja_template, Json variables,
                       const std::string& today)
    : model_name_(std::move(model_name)) {
  variables.update({{"tools", nullptr}, {"documents", nullptr}});
  render_ = [variables, today, name = model_name_,
             compiled = or_refuse(model_name_, [&] { return jinja::compile(jinja_template); })](
                const std::vector<ChatMessage>& messages, bool opens_reply) {
    Json given = variables;
    given["add_generation_prompt"] = opens_reply;
    for (const ChatMessage& message : messages) {
      Json& turn = given["messages"].emplace_back();
      turn["role"] = message.role;
      turn["content"] = message.text;
    }
    return or_refuse(name, [&] { return compiled(given, today); });
  };
  locate_reply();
}

ChatFormat::ChatFormat(const ChatTurns& turns)
    : model_name_("the config"), render_(std::bind_front(render_turns, turns)) {
  locate_reply();
}

void ChatFormat::locate_reply() {
  const std::string opening = render_({{"user", kSampleQuestion}}, true);
  const std::string whole =
      render_({{"user", kSampleQuestion}, {"assistant", std::string(kSampleReply)}}, false);
  // A generation prompt may end in a thought, open or empty, that a whole dialogue lacks.
  const std::size_t thought =
      std::min(opening.find(kThoughtOpener, opening.find(kSampleQuestion)), opening.size());
  const std::size_t start = whole.find(kSampleReply, thought);
  if (!whole.starts_with(opening.substr(0, thought)) || start == std::string::npos) {
    refuse(model_name_, "a reply does not continue its generation prompt");
  }
  if (opening_thought_of(opening.substr(thought)).is_open) thought_start_ = opening.substr(thought);
  sample_start_ = whole.substr(0, start);
  after_reply_ = whole.substr(start + kSampleReply.size());
  if (sample_start_.starts_with(opening)) {
    reply_lead_ = sample_start_.substr(opening.size());
  } else {
    can_skip_thought_ = thought_start_.empty();
  }
}

std::string ChatFormat::generation_prompt(const std::vector<ChatMessage>& messages) const {
  std::string text = render_(messages, true);
  for (const ChatMessage& message : messages) {
    if (!contains(text, trim_white_space(message.text))) {
      refuse(model_name_, "it drops or rewrites the " + message.role + " message");
    }
  }
  return text;
}

std::string ChatFormat::before_reply(const std::vector<ChatMessage>& messages) const {
  if (!can_skip_thought_) {
    throw InputError(model_name_ +
                     " always begins with a thought, so it can only be sampled, and not with "
                     "--no-thinking; use --study kscope, or give turn markers as `user_turn` and "
                     "`assistant_turn`");
  }
  return generation_prompt(messages) + reply_lead_;
}

std::string ChatFormat::before_thought(const std::vector<ChatMessage>& messages) const {
  const bool leads_with_thought = !thought_start_.empty() || contains(reply_lead_, kThoughtCloser);
  return generation_prompt(messages) + (leads_with_thought ? "" : reply_lead_);
}

std::string ChatFormat::reply(const std::string& text) const {
  std::string whole = render_({{"user", kSampleQuestion}, {"assistant", text}}, false);
  if (!whole.starts_with(sample_start_) ||
      !whole.erase(0, sample_start_.size()).ends_with(after_reply_)) {
    refuse(model_name_, "it writes other markers around the reply \"" + text + '"');
  }
  return whole.substr(0, whole.size() - after_reply_.size());
}

}  // namespace kgprobe
