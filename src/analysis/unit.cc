#include "analysis/unit.h"

namespace kgprobe {

std::string UnitHead::setting(const std::string& key) const {
  const auto found = settings.find(key);
  if (found == settings.end()) return "";
  return found->is_string() ? found->get<std::string>() : dumped(*found);
}

std::set<std::string> UnitHead::names() const {
  return {setting("name"), name.model, name.variant_key()};
}

std::vector<Row> UnitHead::setting_rows() const {
  std::vector<Row> rows = {{label("questions"), label(std::to_string(size))}};
  for (const auto& entry : settings.items()) {
    const std::string value = entry.key() == "name" ? model : setting(entry.key());
    rows.push_back({label(entry.key()), label(replace_all(value, "\n", "\\n"))});
  }
  return rows;
}

}  // namespace kgprobe
