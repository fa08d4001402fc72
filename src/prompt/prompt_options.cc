#include "prompt/prompt_options.h"

#include <fmt/format.h>

#include "dataset/contexts.h"
#include "prompt/prompt_template.h"

namespace kgprobe {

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

Templates chosen_templates(const PromptOptions& options, const Templates& usual,
                           const std::string& lead) {
  const std::string base = options.base_template.value_or(usual.base);
  return {base,
          options.knowledge_template.value_or(base == usual.base ? usual.knowledge : lead + base)};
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

}  // namespace kgprobe
