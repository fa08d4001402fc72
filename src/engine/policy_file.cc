#include "engine/policy_file.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "engine/config.h"
#include "engine/inputs.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

constexpr std::size_t kPolicySchema = 1;

[[noreturn]] void reject_file(const Path& file) {
  throw InputError(
      fmt::format("{} is not a rule as `kgprobe policy -o FOLDER` writes it; give that folder's {}",
                  file.string(), kPolicyFile));
}

SavedRule parse_rule(const Json& whole, const Json& entry, const Path& file) {
  // The first release had only one study.
  const Json study = whole.value("study", Json("acceptance"));
  if (!study.is_string() || !member(member(entry, "settings"), "name").is_string())
    reject_file(file);
  return {.file = file, .study = study, .rule = entry, .settings = entry.at("settings")};
}

}  // namespace

std::string policy_file_text(const std::string& study, const Json& rules) {
  return dumped({{"schema", kPolicySchema}, {"study", study}, {"rules", rules}}, 2) + '\n';
}

void SavedRule::reject() const { reject_file(file); }

void SavedRule::compare_with(const Record& record, std::initializer_list<const char*> fields,
                             Notices& notices) const {
  std::vector<std::string> keys;
  for (const char* field : fields) {
    for (const auto& [key, value] : record.require(field).items()) {
      if (key != "name" && key != "conditions" && member(settings, key) != value)
        keys.push_back(key);
    }
  }
  if (keys.empty()) return;
  notices.give_once(
      record.origin,
      fmt::format("the rule was fitted with another {}, so it may do worse here; fit it again",
                  join(keys, ", ")));
}

SavedRule read_rule(const Path& file, const Settings& settings) {
  const Json whole =
      read_json_object(std::filesystem::is_directory(file) ? file / kPolicyFile : file);
  if (as_count(member(whole, "schema")) > kPolicySchema) {
    throw InputError(fmt::format("{} has schema {}, and this kgprobe reads {}; upgrade it",
                                 file.string(), whole.at("schema").dump(), kPolicySchema));
  }
  const Json& entries = member(whole, "rules");
  if (!entries.is_array() || entries.empty()) reject_file(file);
  if (entries.size() == 1) return parse_rule(whole, entries.front(), file);

  const std::string model =
      settings.models.empty() ? "" : Model(only_model(settings), model_options(settings)).name();
  std::vector<SavedRule> fitting;
  std::vector<std::string> names;
  for (const Json& entry : entries) {
    SavedRule saved = parse_rule(whole, entry, file);
    names.push_back(saved.settings.at("name"));
    if (names.back() == model) fitting.push_back(std::move(saved));
  }
  if (fitting.size() == 1) return fitting.front();
  throw InputError(fmt::format(
      "{} has rules for {}; choose one with --model, or delete the others from the file",
      file.string(), join(names, ", ")));
}

Settings with_fitted_settings(Settings settings, const SavedRule& saved) {
  static const std::set<std::string> kInherited = {"answer_concepts",
                                                   "cloze",
                                                   "style",
                                                   "max_statements",
                                                   "tolerance",
                                                   "min_statements",
                                                   "seed",
                                                   "format",
                                                   "eos",
                                                   "target",
                                                   "reduce",
                                                   "base_template",
                                                   "knowledge_template",
                                                   "system_prompt",
                                                   "separator",
                                                   "chat_date",
                                                   "system_turn",
                                                   "user_turn",
                                                   "assistant_turn",
                                                   "max_new_tokens",
                                                   "models"};
  const Json given = describe_settings(settings);
  const Json defaults = describe_settings({});
  for (const Setting& setting : setting_table(settings)) {
    const Json& fitted = member(saved.settings, setting.key == "models" ? "name" : setting.key);
    if (!kInherited.contains(setting.key) || fitted.is_null() ||
        given.at(setting.key) != defaults.at(setting.key))
      continue;
    const std::string text = as_text(fitted);
    // A style file is recorded by its hash.
    if (setting.key == "style" && !StatementStyle::is_built_in(text)) continue;
    apply_setting(setting, {{.kind = YamlValue::Kind::kText,
                             .where = fmt::format("{}: `{}`", saved.file.string(), setting.key),
                             .text = text}});
  }
  return settings;
}

}  // namespace kgprobe
