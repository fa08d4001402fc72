#include <fmt/format.h>

#include "base/lists.h"
#include "base/resources.h"
#include "base/strings.h"
#include "cli/command_table.h"
#include "cli/commands.h"

namespace kgprobe {
namespace {

// What one value may be, as its hint tells.
Json value_schema(const Setting& setting) {
  const std::string& hint = setting.binding.hint;
  if (setting.binding.shape == Setting::Shape::kSwitch) return {{"type", "boolean"}};
  if (hint == "N") return {{"type", "integer"}, {"minimum", 0}};
  if (hint == "X" || hint == "E") return {{"type", "number"}, {"minimum", 0}};
  if (hint == "LOW,HIGH") return {{"type", {"number", "string"}}};
  if (setting.binding.takes_labels) return {{"type", {"string", "object"}}, {"required", {"name"}}};
  if (hint == "MODEL") return {{"type", {"string", "object"}}, {"required", {"url", "name"}}};
  if (hint.starts_with('{')) return {{"type", "object"}};
  Json words = Json::array();
  for (const std::string& word : setting.binding.words())
    words.push_back(parse_number(word) ? Json::parse(word) : Json(word));
  return words.empty() ? Json{{"type", "string"}} : Json{{"enum", words}};
}

Json config_schema(const std::vector<Setting>& table) {
  Json properties = Json::object();
  for (const Setting& setting : table) {
    Json schema = value_schema(setting);
    if (setting.binding.shape == Setting::Shape::kList) {
      schema = {{"anyOf",
                 Json::array({schema, {{"type", "array"}, {"items", schema}, {"minItems", 1}}})}};
    }
    schema["description"] = setting.help;
    if (const Json value = setting.binding.show(); !value.empty()) schema["default"] = value;
    properties[setting.key] = std::move(schema);
  }
  return {{"$schema", "https://json-schema.org/draft/2020-12/schema"},
          {"title", "A kgprobe config"},
          {"type", "object"},
          {"additionalProperties", false},
          {"properties", std::move(properties)}};
}

std::string default_text(const Json& value) {
  const std::vector<std::string> parts = mapped(value, as_text);
  return parts.empty() ? "" : '`' + join(parts, ",") + '`';
}

std::string settings_page(const std::vector<Setting>& table) {
  std::string text =
      "# Settings\n\n<!-- Written by `kgprobe schema settings`. -->\n\n"
      "Each is a [config](config.md) key, and a flag with hyphens for underscores: "
      "`max_statements: 5` is `--max-statements 5`.\n";
  for (std::string group; const Setting& setting : table) {
    if (std::exchange(group, setting.group()) != setting.group())
      text +=
          "\n## " + group + "\n\n| Key | Value | Default | Meaning |\n| --- | --- | --- | --- |\n";
    const std::string& hint = setting.binding.hint;
    text += fmt::format("| `{}` | {} | {} | {} |\n", setting.key,
                        hint.empty() ? "true, false" : replace_all(hint, "|", ", "),
                        default_text(setting.binding.show()), setting.help);
  }
  return text;
}

}  // namespace

void schema_command(const Settings& settings) {
  Settings defaults;
  const std::vector<Setting> table = setting_table(defaults);
  const std::string& kind = settings.operands.at(0);
  if (kind == "config") {
    write_file("-", dumped(config_schema(table), 2) + '\n');
  } else if (kind == "record") {
    write_file("-", resource("record.schema.json"));
  } else if (kind == "settings") {
    write_file("-", settings_page(table));
  } else {
    throw InputError(
        fmt::format("there is no schema \"{}\"; name config, record or settings", kind));
  }
}

}  // namespace kgprobe
