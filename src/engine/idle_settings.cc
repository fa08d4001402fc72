#include <fmt/format.h>

#include "base/lists.h"
#include "base/strings.h"
#include "engine/config.h"
#include "engine/study.h"

namespace kgprobe {
namespace {

const Requirement* unmet_for(const Setting& setting, const Stage& stage, const Settings& settings) {
  if (!stage.needs.is_met(settings)) return &stage.needs;
  for (const auto& [uses, needs] : stage.only_if) {
    if (setting.is_among(uses) && !needs.is_met(settings)) return &needs;
  }
  return nullptr;
}

// Empty if it has an effect.
std::string why_idle(const Setting& setting, const Settings& settings) {
  const auto only_for = [](const std::vector<std::string>& studies) {
    return fmt::format("only the study {} uses it; add {} to `study`, or leave it out",
                       join(studies, " or "), studies.size() == 1 ? studies.front() : "one");
  };
  const auto lacks = [](const Requirement& needs) {
    return fmt::format("it needs {}; give that too, or leave it out", needs.what);
  };
  if (!setting.study.empty() && std::ranges::count(settings.studies, setting.study) == 0)
    return only_for({setting.study});
  if (!setting.needs.is_met(settings)) return lacks(setting.needs);
  std::string reason;
  std::vector<std::string> users;
  for (const Study& study : all_studies()) {
    const bool is_chosen = std::ranges::count(settings.studies, study.name) > 0;
    for (const Stage& stage : study.stages) {
      if (!setting.is_among(stage.uses)) continue;
      const Requirement* unmet = unmet_for(setting, stage, settings);
      if (is_chosen && unmet == nullptr) return "";
      if (is_chosen) reason = lacks(*unmet);
      place_of(users, study.name);
    }
  }
  return reason.empty() && !users.empty() ? only_for(users) : reason;
}

}  // namespace

void refuse_idle_settings(Settings settings, const Settings& from_config) {
  const Json defaults = describe_settings({});
  const Json configured = describe_settings(from_config);
  for (const Setting& setting : setting_table(settings)) {
    const Json value = setting.binding.show();
    if (value == defaults.at(setting.key)) continue;
    const std::string reason = why_idle(setting, settings);
    const bool is_overridden =
        value == configured.at(setting.key) && why_idle(setting, from_config).empty();
    if (!reason.empty() && !is_overridden)
      throw InputError(fmt::format("`{}` would have no effect, since {}", setting.key, reason));
  }
}

}  // namespace kgprobe
