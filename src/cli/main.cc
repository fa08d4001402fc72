#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>

#include "base/log.h"
#include "base/strings.h"
#include "cli/command_table.h"
#include "engine/chain.h"
#include "engine/config.h"
#include "engine/manifest.h"
#include "engine/user_files.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

CLI::Option* add_option(CLI::App& parser, const Command& command, const Setting& setting) {
  const std::string names =
      setting.flag() + (setting.other_flags.empty() ? "" : ",") + setting.other_flags;
  if (setting.binding.shape == Setting::Shape::kSwitch)
    return parser.add_flag(names)->description(setting.help)->group(setting.group());
  // The last of a repeated flag wins, so that a script can override its own defaults.
  CLI::Option* option = parser.add_option(names)->description(setting.help)->take_all();
  // A list would swallow an optional operand, as in `init --study rag FOLDER`.
  const bool takes_one_word = setting.binding.takes_one_word || command.operands.starts_with('[');
  if (setting.binding.shape == Setting::Shape::kList && !takes_one_word)
    option->expected(1, -1)->allow_extra_args();
  return option->type_name(setting.binding.hint)->group(setting.group());
}

void add_operands(CLI::App& parser, const Command& command, Settings& settings) {
  const auto keep = [&settings](const std::string& value) { settings.operands.push_back(value); };
  for (const std::string_view name : split(command.operands, ' ')) {
    if (name.empty()) continue;
    const bool is_optional = name.starts_with('[');
    const std::string bare(is_optional ? name.substr(1, name.size() - 2) : name);
    parser.add_option_function<std::string>(bare, keep);
  }
}

// -i takes every word after it, as in `compare -i RUN A B`.
void complete_operands(const Command& command, Settings& settings) {
  std::vector<std::string_view> needed = split(command.operands, ' ');
  std::erase_if(needed,
                [](std::string_view name) { return name.empty() || name.starts_with('['); });
  if (settings.operands.size() >= needed.size()) return;
  const std::size_t missing = needed.size() - settings.operands.size();
  if (settings.questions.size() <= missing)
    throw InputError(std::string(needed[settings.operands.size()]) + " is required; see --help");
  std::ranges::copy(std::span(settings.questions).last(missing),
                    std::back_inserter(settings.operands));
  settings.questions.resize(settings.questions.size() - missing);
}

GivenValue value_of(const CLI::Option& option, const Setting& setting) {
  const auto text = [](const std::string& written) {
    return YamlValue{.kind = YamlValue::Kind::kText, .text = written};
  };
  YamlValue value = text(option.results().back());
  if (setting.binding.shape == Setting::Shape::kList) {
    value.kind = YamlValue::Kind::kList;
    std::ranges::transform(option.results(), std::back_inserter(value.items), text);
  }
  value.where = setting.flag();
  return {.value = value};
}

void reject_leftovers(const CLI::App& parser) {
  if (parser.remaining().empty()) return;
  const std::string word = parser.remaining().front();
  std::vector<std::string> known;
  if (word.starts_with('-')) {
    for (const CLI::Option* option : parser.get_options()) {
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    throw InputError("`" + parser.get_name() + "` has no flag " + word + "; did you mean " +
                     nearest(word.substr(0, word.find('=')), known) + "?");
  }
  if (word == "true" || word == "false")
    throw InputError("a switch takes no value after a space; write --NAME, or --NAME=" + word);
  if (parser.get_parent() != nullptr) {
    throw InputError("`" + parser.get_name() + "` does not expect \"" + word +
                     "\"; name an input with -i, and a config with --config");
  }
  for (const Command& command : command_table()) known.emplace_back(command.name);
  throw InputError("there is no command \"" + word + "\"; did you mean " + nearest(word, known) +
                   "?");
}

// One config serves `run` and the stages of a pipe, whose input and output are their own.
void drop_files_of_run(const Command& command, Settings& settings) {
  if (command.name == "run") return;
  if (command.name == "merge" && !settings.output.empty()) {
    settings.questions = {settings.output};  // Where the run's shards are.
    return;
  }
  settings.output.clear();
  if (command.name == "prompts") return;
  settings.questions.clear();
  settings.question_labels.clear();
}

// So that a report on a run's folder has that run's numbers.
void take_lasting_settings(const Command& command, std::span<const Setting> table,
                           const std::set<std::string>& given, const Settings& settings) {
  if (command.name == "run") return;
  const bool reads_operands = command.name == "compare" && settings.questions.empty();
  for (const Setting& setting : table) {
    if (setting.binding.is_lasting && setting.is_among(command.uses) &&
        !given.contains(setting.key))
      take_from_runs(setting, reads_operands ? settings.operands : settings.questions);
  }
}

int run_program(int argc, char** argv) {
  Settings settings;
  const std::vector<Setting> table = setting_table(settings);
  std::string config_file;
  std::map<const CLI::Option*, const Setting*> setting_of;

  CLI::App app(
      "Measures when a language model accepts, resists or ignores knowledge in its prompt.",
      "kgprobe");
  app.set_version_flag("--version", "kgprobe " + version());
  app.allow_extras()->require_subcommand(0, 1);
  app.footer("Example:\n  kgprobe init my-study && kgprobe run --config my-study/experiment.yaml");
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->enable_default_flag_values(false);
  app.get_formatter()->right_column_width(69);
  for (const Command& command : command_table()) {
    CLI::App* parser = app.add_subcommand(command.name, command.help)->group(command.group);
    parser->footer("Example:\n  kgprobe " + command.name + ' ' + command.example);
    if (command.takes_config()) {
      parser->add_option("--config", config_file, "A YAML file of settings, which flags override")
          ->type_name("FILE");
    }
    for (const Setting& setting : table) {
      if (setting.is_among(command.uses))
        setting_of[add_option(*parser, command, setting)] = &setting;
    }
    add_operands(*parser, command, settings);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see --help");
  }
  reject_leftovers(app);
  if (app.get_subcommands().empty()) throw InputError("name a command; see `kgprobe --help`");
  const CLI::App& parser = *app.get_subcommands().front();
  reject_leftovers(parser);

  const Command& command = command_named(parser.get_name());
  std::set<std::string> given;
  if (command.takes_config() && parser.count("--config") > 0) {
    given = apply_config(config_file, settings);
    drop_files_of_run(command, settings);
  }
  Settings from_config = settings;
  for (const auto& [option, setting] : setting_of) {
    if (option->count() == 0) continue;
    apply_setting(*setting, value_of(*option, *setting));
    given.insert(setting->key);
  }
  complete_operands(command, settings);
  take_lasting_settings(command, table, given, settings);
  settings.share_with_readers();
  if (settings.quiet) be_quiet();
  // A single stage may share a run's config, and has no flag that it does not use.
  if (command.name == "run" || command.name == "prompts") {
    settle_studies(settings);
    // With the same questions, a config that names no study has the one that suits them.
    if (!settings.is_study_given &&
        (from_config.questions.empty() || from_config.questions == settings.questions))
      from_config.studies = settings.studies;
    refuse_idle_settings(settings, from_config);
  }
  settings.command_line.assign(argv + 1, argv + argc);
  guard_user_files(settings, config_file);
  command.call(settings);
  return 0;
}

int exit_code_of(int argc, char** argv) {
  try {
    return run_program(argc, argv);
  } catch (const InputError& error) {
    log_error(error.what());
    return 2;
  } catch (const GateMissed& missed) {
    log_error(missed.what());
    return 3;
  } catch (const std::bad_alloc&) {
    log_error("out of memory; allow the job more, or give it less with --limit or --shard");
    return 1;
  } catch (const std::exception& error) {
    // libtorch appends a stack trace to its messages.
    const std::string_view message = error.what();
    log_error(message.substr(0, message.find("\nException raised from")));
    return 1;
  }
}

}  // namespace
}  // namespace kgprobe

int main(int argc, char** argv) {
  const int code = kgprobe::exit_code_of(argc, argv);
  // Every file is closed by now. A plain exit would spend a tenth of a second on taking down
  // libtorch's table of operators.
  std::cout.flush();
  std::fflush(nullptr);
  std::quick_exit(code);
}
