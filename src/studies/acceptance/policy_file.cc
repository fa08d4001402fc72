#include "studies/acceptance/policy_file.h"

#include <fmt/format.h>

#include <algorithm>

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

SavedRule parse_rule(const Json& entry, const Path& file) {
  const Json& threshold = member(entry, "threshold");
  const Json& ranks = member(entry, "ranks");
  const auto is_rank = [](const Json& rank) { return as_count(rank).value_or(0) > 0; };
  if (!threshold.is_number() || !ranks.is_array() || !std::ranges::all_of(ranks, is_rank) ||
      !member(member(entry, "settings"), "name").is_string()) {
    reject_file(file);
  }
  const auto distinct = ranks.get<std::set<std::size_t>>();
  return {.rule = {threshold, {distinct.begin(), distinct.end()}},
          .settings = entry.at("settings")};
}

}  // namespace

std::string policy_file_text(Units units, std::span<const PolicyRule> rules) {
  Json entries = Json::array();
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (units[i].original) continue;
    entries.push_back({{"dataset", units[i].name.dataset},
                       {"questions", units[i].questions.size()},
                       {"threshold", rules[i].threshold},
                       {"ranks", rules[i].ranks},
                       {"settings", units[i].settings}});
  }
  return dumped({{"schema", kPolicySchema}, {"rules", entries}}, 2) + '\n';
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
  if (entries.size() == 1) return parse_rule(entries.front(), file);

  const std::string model =
      settings.models.empty() ? "" : Model(only_model(settings), model_options(settings)).name();
  std::vector<SavedRule> fitting;
  std::vector<std::string> names;
  for (const Json& entry : entries) {
    SavedRule saved = parse_rule(entry, file);
    names.push_back(saved.settings.at("name"));
    if (names.back() == model) fitting.push_back(std::move(saved));
  }
  if (fitting.size() == 1) return fitting.front();
  throw InputError(fmt::format(
      "{} has rules for {}; choose one with --model, or delete the others from the file",
      file.string(), join(names, ", ")));
}

Settings with_fitted_settings(Settings settings, const SavedRule& saved, const Path& file) {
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
                                                   "models"};
  const Json given = describe_settings(settings);
  const Json defaults = describe_settings({});
  for (const Setting& setting : setting_table(settings)) {
    const Json& fitted = member(saved.settings, setting.key == "models" ? "name" : setting.key);
    if (!kInherited.contains(setting.key) || fitted.is_null() ||
        given.at(setting.key) != defaults.at(setting.key))
      continue;
    const std::string text = fitted.is_string() ? fitted.get<std::string>() : fitted.dump();
    // A style file is recorded by its hash.
    if (setting.key == "style" && !StatementStyle::is_built_in(text)) continue;
    apply_setting(setting, {{.kind = YamlValue::Kind::kText,
                             .where = fmt::format("{}: `{}`", file.string(), setting.key),
                             .text = text}});
  }
  return settings;
}

}  // namespace kgprobe
