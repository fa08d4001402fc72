#include <algorithm>

#include "base/strings.h"
#include "studies/kscope/report/sampled_unit.h"

namespace kgprobe {
namespace {

std::string own_name(const std::string& model) {
  const std::string name = ascii_lower(model.substr(model.rfind('/') + 1));
  return name.starts_with("meta-") ? name.substr(5) : name;
}

}  // namespace

std::string family_of(const std::string& model) {
  const std::string name = own_name(model);
  return name.substr(0, name.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
}

double stated_size(const std::string& model) {
  std::string name = own_name(model);
  std::ranges::replace_if(name, [](char one) { return contains("_:@ ", {&one, 1}); }, '-');
  for (const std::string_view part : split(name, '-')) {
    if (!part.ends_with('b') && !part.ends_with('m')) continue;
    if (const auto number = parse_number(part.substr(0, part.size() - 1)))
      return *number * (part.ends_with('b') ? 1e9 : 1e6);
  }
  return NAN;
}

double size_of(const SampledUnit& unit) {
  const auto counted = unit.settings.find("parameters");
  return counted != unit.settings.end() && counted->is_number() ? counted->get<double>()
                                                                : stated_size(unit.model);
}

}  // namespace kgprobe
