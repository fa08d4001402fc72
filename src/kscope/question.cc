#include "kgprobe/kscope/question.h"

#include <fmt/format.h>

#include <algorithm>

#include "kgprobe/base/strings.h"
#include "kgprobe/kscope/status.h"

namespace kgprobe {
namespace {

// A source may be an object, such as {title, journal, year}.
std::string describe_source(const Json& source) {
  std::vector<std::string> parts;
  for (const Json& part : source) {
    if (!part.is_null()) parts.push_back(part.is_string() ? part.get<std::string>() : part.dump());
  }
  return join(parts, ", ");
}

Context read_context(const Record& record, const std::string& name, const Json& given) {
  if (name == kNoContext)
    record.reject("a context is named \"none\", which stands for no context; rename it");
  const Json& text = given.is_object() ? member(given, "text") : given;
  Context context{.name = name};
  if (const Json& failure = member(given, "failed"); failure.is_string()) {
    context.unusable = failure;
    return context;
  }
  if (text.is_string()) {
    context.text = text;
  } else if (text.is_array() && std::ranges::all_of(text, &Json::is_string)) {
    context.text = join(text, "\n");
  } else if (!given.is_null()) {
    record.reject_field("contexts." + name, "a string, or an object with a `text`");
  }
  for (const Json& source : member(given, "sources"))
    context.sources.push_back(describe_source(source));
  if (trim_white_space(context.text).empty()) context.unusable = "the context is empty";
  return context;
}

}  // namespace

std::vector<Context> read_contexts(const Record& record) {
  std::vector<Context> contexts;
  if (!record.has("contexts")) {
    if (record.has("context"))
      contexts.push_back(read_context(record, "gold", record.fields.at("context")));
    return contexts;
  }
  const Json& given = record.fields.at("contexts");
  if (!given.is_object()) return {read_context(record, "gold", given)};
  for (const auto& [name, value] : given.get_ref<const Json::object_t&>()) {
    contexts.push_back(read_context(record, name, value));
  }
  return contexts;
}

std::vector<Context> choose_contexts(const Record& record, const std::vector<std::string>& names) {
  std::vector<Context> all = read_contexts(record);
  if (names.empty()) return all;
  std::vector<Context> chosen;
  for (const std::string& name : names) {
    if (name == kNoContext) continue;
    const auto found = std::ranges::find(all, name, &Context::name);
    chosen.push_back(found != all.end()
                         ? *found
                         : Context{.name = name, .unusable = "the question has no such context"});
  }
  return chosen;
}

std::vector<std::string> read_wordings(const Record& record) {
  std::vector<std::string> wordings = {record.question()};
  if (!record.has("paraphrases")) return wordings;
  for (std::string& wording : record.strings(record.fields.at("paraphrases"), "paraphrases")) {
    if (!trim(wording).empty() && std::ranges::count(wordings, trim(wording), trim) == 0) {
      wordings.push_back(std::move(wording));
    }
  }
  return wordings;
}

std::vector<std::string> accepted_answers(const Record& record) {
  if (record.has("answers")) return record.strings(record.fields.at("answers"), "answers");
  const std::vector<std::string> choices = record.choices();
  if (const auto answer = record.answer(choices.size())) return {choices[*answer]};
  return {};
}

}  // namespace kgprobe
