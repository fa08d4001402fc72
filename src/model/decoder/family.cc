#include "model/decoder/family.h"

#include "base/lists.h"
#include "base/resources.h"

namespace kgprobe {
namespace {

Json description_of(const std::string& model_type) {
  Json own = Json::parse(resource("families/" + model_type + ".json"));
  if (!own.contains("like")) return own;
  Json whole = description_of(own.at("like"));
  whole.merge_patch(own);
  return whole;
}

// One key, or the first of several that the config has.
std::string key_in(const ConfigReader& config, const Json& keys) {
  for (const Json& key : keys) {
    if (config.has(key.get<std::string>())) return key;
  }
  return keys.front();
}

// For the others, a null means the default.
bool is_turned_off_by_null(const std::string& setting) {
  return setting == "window" || setting.ends_with("_cap");
}

}  // namespace

std::vector<std::string> Family::model_types() {
  return mapped(resources_in("families/"),
                [](std::string_view name) { return Path(name).stem().string(); });
}

Family::Family(const std::string& model_type) : description_(description_of(model_type)) {}

ConfigReader Family::settings(const ConfigReader& config) const {
  // A classifier or a reward model has the same type, and would be given a head that it never had.
  for (const std::string& name : config.value("architectures", std::vector<std::string>())) {
    if (!name.ends_with(description_.at("architecture").get<std::string>()))
      config.reject("architectures");
  }
  const ConfigReader own = description_.contains("section")
                               ? config.section(description_.at("section").get<std::string>())
                               : config;
  for (const Json& key : member(description_, "refuses")) {
    if (own.value(key.get<std::string>(), false)) own.reject(key.get<std::string>());
  }
  Json values = Json::object();
  ConfigReader::Keys keys;
  for (const auto& [setting, source] : description_.at("settings").items()) {
    if (!source.is_array()) {
      values[setting] = source;
      continue;
    }
    const std::string& key = keys[setting] = key_in(own, source.front());
    const bool is_given =
        own.has(key) || (own.json().contains(key) && is_turned_off_by_null(setting));
    values[setting] = is_given || source.size() == 1 ? member(own.json(), key) : source.back();
  }
  return {std::move(values), config.file(), std::move(keys)};
}

std::string Family::tensor(const std::string& role) const {
  return description_.at("tensors").value(role, "");
}

}  // namespace kgprobe
