#include "engine/idle_settings.h"

#include <fmt/format.h>

#include "engine/chain.h"
#include "engine/config.h"

namespace kgprobe {
namespace {

// Empty if it has an effect.
std::string why_idle(const Setting& setting, const Settings& settings) {
  const auto only_for = [](const std::string& study) {
    return fmt::format("only the study {0} uses it; add {0} to `study`, or leave it out", study);
  };
  const auto lacks = [](const Requirement& needs) {
    return fmt::format("it needs {}; give that too, or leave it out", needs.what);
  };
  const auto uses_it = [&](const Stage* stage) { return setting.is_among(stage->uses); };
  if (!setting.study.empty() && std::ranges::count(settings.studies, setting.study) == 0)
    return only_for(setting.study);
  if (!setting.needs.is_met(settings)) return lacks(setting.needs);
  const Studies chosen = chosen_studies(settings);
  if (std::ranges::any_of(chain_of(chosen, settings), uses_it)) return "";
  std::string reason;
  for (const Study& study : all_studies()) {
    for (const Stage& stage : study.stages) {
      if (!uses_it(&stage)) continue;
      if (std::ranges::count(chosen, &study) > 0) return lacks(stage.needs);
      reason = only_for(study.name);
    }
  }
  return reason;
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
