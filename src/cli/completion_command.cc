#include <fmt/format.h>

#include "base/output_file.h"
#include "base/strings.h"
#include "cli/command_table.h"
#include "cli/commands.h"

namespace kgprobe {
namespace {

// Lets zsh take bash's script.
constexpr const char* kZshOpening =
    R"zsh((($+functions[compdef])) || { autoload -U compinit && compinit -i; }
autoload -U +X bashcompinit && bashcompinit
)zsh";

std::string bash_script(const std::vector<Setting>& table) {
  std::string names;
  std::string flag_cases;
  for (const Command& command : command_table()) {
    names += fmt::format(" {}", command.name);
    std::string flags = command.uses.empty() ? "--help" : "--help --config";
    for (const Setting& setting : table)
      flags += setting.is_among(command.uses) ? ' ' + setting.flag() : "";
    flag_cases += fmt::format("      {}) offers='{}' ;;\n", command.name, flags);
  }
  std::string value_cases;
  for (const Setting& setting : table) {
    if (setting.binding.words().empty()) continue;
    value_cases += fmt::format("      {}) offers='{}' ;;\n", setting.flag(),
                               join(setting.binding.words(), " "));
  }
  return fmt::format(R"(_kgprobe() {{
  local word="${{COMP_WORDS[COMP_CWORD]}}" offers=
  if ((COMP_CWORD == 1)); then
    offers='--help --version{}'
  elif [[ "$word" == -* ]]; then
    case "${{COMP_WORDS[1]}}" in
{}    esac
  else
    case "${{COMP_WORDS[COMP_CWORD - 1]}}" in
{}    esac
  fi
  COMPREPLY=($(compgen -W "$offers" -- "$word"))
}}
complete -o default -F _kgprobe kgprobe
)",
                     names, flag_cases, value_cases);
}

}  // namespace

void completion_command(const Settings& settings) {
  Settings defaults;
  const std::string& shell = settings.operands.at(0);
  if (shell != "bash" && shell != "zsh")
    throw InputError(fmt::format("there is no completion for \"{}\"; name bash or zsh", shell));
  write_file("-", (shell == "zsh" ? kZshOpening : "") + bash_script(setting_table(defaults)));
}

}  // namespace kgprobe
