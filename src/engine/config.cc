#include "engine/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/line_reader.h"
#include "base/lists.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

const Setting& find_setting(const std::vector<Setting>& table, const YamlValue& entry) {
  const std::string key = replace_all(entry.key, "-", "_");
  const auto found = std::ranges::find(table, key, &Setting::key);
  if (found != table.end()) return *found;
  throw InputError(fmt::format("{}: unknown key `{}`; did you mean `{}`?", entry.where, entry.key,
                               nearest(ascii_lower(key), mapped(table, &Setting::key))));
}

}  // namespace

void apply_setting(const Setting& setting, const GivenValue& given) {
  try {
    setting.binding.assign(given);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", given.value.where, error.what()));
  }
}

std::set<std::string> apply_config(const Path& file, Settings& settings) {
  const std::vector<Setting> table = setting_table(settings);
  // A config that comes through a pipe has no folder of its own.
  const Path folder = std::filesystem::is_regular_file(file) ? file.parent_path() : Path();
  std::set<std::string> seen;
  for (YamlValue& entry : parse_yaml_map(read_text_file(file), file.string()).items) {
    const Setting& setting = find_setting(table, entry);
    entry.where += fmt::format(": `{}`", entry.key);
    if (!seen.insert(setting.key).second)
      throw InputError(entry.where + " is given twice; keep one");
    apply_setting(setting, {.value = std::move(entry), .folder = folder});
  }
  return seen;
}

Json describe_settings(Settings settings) {
  Json described = Json::object();
  for (const Setting& setting : setting_table(settings))
    described[setting.key] = setting.binding.show();
  return described;
}

}  // namespace kgprobe
