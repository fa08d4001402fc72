#include <fmt/format.h>

#include "base/escape.h"
#include "base/resources.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "engine/chain.h"

namespace kgprobe {

void init_command(const Settings& settings) {
  const Path folder = settings.operands.empty() ? "." : settings.operands.front();
  const auto place = [&](const Path& name) {
    return (folder / name.filename()).lexically_normal();
  };
  OutputSet outputs;
  std::string text = "Wrote sample data, and a config to edit. Run it as it is first:\n";
  for (const Study& study : all_studies()) {
    if (settings.is_study_given && std::ranges::count(settings.studies, study.name) == 0) continue;
    for (const std::string& name : study.starter) {
      if (std::filesystem::exists(place(name)))
        throw InputError(place(name).string() + " is already there; name a new folder");
      outputs.add(place(name), resource(name));
    }
    const std::string config = place(study.starter.front());
    const bool is_plain = ascii_lower(config).find_first_not_of(
                              "abcdefghijklmnopqrstuvwxyz0123456789/._-") == std::string::npos;
    text += fmt::format("\n  # {}\n  kgprobe run --config {}\n", study.question,
                        is_plain ? config : escape_shell(config));
  }
  outputs.commit();
  write_file("-", text);
}

}  // namespace kgprobe
