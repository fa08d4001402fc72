#include "dataset/contexts.h"

#include "base/strings.h"

namespace kgprobe {
namespace {

// A source may be an object, such as {title, journal, year}.
std::string describe_source(const Json& source) {
  std::vector<std::string> parts;
  for (const Json& part : source) {
    if (!part.is_null()) parts.push_back(as_text(part));
  }
  return join(parts, ", ");
}

Context read_context(const Record& record, const std::string& name, const Json& given,
                     const Json& title = nullptr) {
  if (name == kNoContext)
    record.reject("a context is named \"none\", which stands for no context; rename it");
  Context context{.name = name};
  if (const Json& failure = member(given, "failed"); failure.is_string()) {
    context.unusable = failure;
    return context;
  }
  const Json& text = member(given, "text").is_array() ? given.at("text") : given;
  std::vector<std::string> parts;
  for (const Json& passage : text.is_object() ? Json::array({text}) : text) {
    const auto part = passage_text(passage);
    if (!part) {
      record.reject_field(record.has("contexts") ? "contexts." + name : "context",
                          "a string, or an object with a `text`");
    }
    parts.push_back(with_title(member(passage, "title"), *part));
  }
  context.text = with_title(title, join(parts, "\n"));
  for (const Json& source : member(given, "sources"))
    context.sources.push_back(describe_source(source));
  if (trim_white_space(context.text).empty()) context.unusable = "the context is empty";
  return context;
}

}  // namespace

std::vector<Context> read_contexts(const Record& record) {
  if (!record.has("contexts")) {
    if (!record.fields.contains("context")) return {};
    return {read_context(record, "gold", record.fields.at("context"), record["title"])};
  }
  const Json& given = record.fields.at("contexts");
  if (!given.is_object()) return {read_context(record, "gold", given)};
  std::vector<Context> contexts;
  for (const auto& [name, value] : given.get_ref<const Json::object_t&>())
    contexts.push_back(read_context(record, name, value));
  return contexts;
}

std::string with_title(const Json& title, const std::string& text) {
  if ((!title.is_string() && !title.is_number()) || trim_white_space(text).empty()) return text;
  // SQuAD has them as in Wikipedia's addresses.
  std::string name(trim(as_text(title)));
  if (!contains(name, " ")) name = replace_all(name, "_", " ");
  const bool is_named = contains(' ' + lower(replace_all(text, "\n", " ")), ' ' + lower(name));
  return is_named ? text : name + ": " + text;
}

std::optional<std::string> passage_text(const Json& passage) {
  if (passage.is_string()) return passage;
  for (const char* key : {"text", "contents", "content", "passage", "page_content"}) {
    if (member(passage, key).is_string()) return passage.at(key);
  }
  return std::nullopt;
}

std::string passage_id(const Json& passage) {
  for (const char* key : {"id", "_id", "doc_id", "docid", "passage_id", "pid"}) {
    const Json& id = member(passage, key);
    if (id.is_string() || id.is_number()) return as_text(id);
  }
  return "";
}

}  // namespace kgprobe
