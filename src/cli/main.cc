#include <CLI/CLI.hpp>
#include <array>
#include <map>

#include "kgprobe/base/error.h"
#include "kgprobe/base/log.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/pipeline/commands.h"
#include "kgprobe/pipeline/config.h"

namespace kgprobe {
namespace {

struct Command {
  const char* name;
  unsigned bit;
  void (*call)(const Settings&);
  const char* help;
  const char* operands = "";  // Their names, with spaces between.
};

// clang-format off
constexpr auto kCommands = std::to_array<Command>({
    {"run", kRunOnly, run_command, "Run every stage for each model, and report"},
    {"vary", kVaryCommand, vary_command, "Add variants with rotated choices or other wordings"},
    {"ground", kGroundCommand, ground_command, "Find the graph's concepts in each question"},
    {"extract-paths", kExtractPathsCommand, extract_paths_command, "Turn paths into statements"},
    {"score", kScoreCommand, score_command, "Score the choices without knowledge"},
    {"stratify", kStratifyCommand, stratify_command, "Sort questions into confidence bands"},
    {"intervene", kInterveneCommand, intervene_command, "Score the choices with each statement"},
    {"paraphrase", kParaphraseCommand, paraphrase_command, "KScope: reword each question"},
    {"distract", kDistractCommand, distract_command, "KScope: give open questions wrong choices"},
    {"augment", kAugmentCommand, augment_command, "KScope: add rewrites of a context"},
    {"sample", kSampleCommand, sample_command, "KScope: draw responses, without and with context"},
    {"status", kStatusCommand, status_command, "KScope: test what the responses show"},
    {"features", kFeaturesCommand, features_command, "KScope: measure each context"},
    {"report", kReportCommand, report_command, "Make the tables, figures and page from a run"},
    {"compare", kCompareCommand, compare_command,
     "Give paired differences between runs A and B, or with -i between two of its models", "A B"},
    {"explain", kExplainCommand, explain_command, "Show how each statement moved a question", "ID"},
    {"policy", kPolicyCommand, policy_command, "Fit a rule for when to add evidence, or apply one"},
    {"export", kExportCommand, export_command, "Keep a run's ids and scores, without its texts"},
    {"prompts", kPromptsCommand, prompts_command, "Print the prompts and tokens of a run"},
    {"index", kIndexCommand, index_command, "Compile a graph, into the cache and to -o"},
    {"doctor", kDoctorCommand, doctor_command, "Show the devices and libraries, and check a model"},
});
// clang-format on

CLI::Option* add_option(CLI::App& command, const Setting& setting) {
  const std::string names =
      setting.flag() + (setting.other_flags.empty() ? "" : ",") + setting.other_flags;
  if (setting.binding.shape == Setting::Shape::kSwitch) {
    return command.add_flag(names)->description(setting.help);
  }
  // The last of a repeated flag wins, so that a script can override its own defaults.
  CLI::Option* option = command.add_option(names)->description(setting.help)->take_all();
  if (setting.binding.shape == Setting::Shape::kList) option->expected(1, -1)->allow_extra_args();
  return option->type_name(setting.binding.hint);
}

bool takes(const Command& command, const Setting& setting) {
  if (command.bit == kRunOnly) return setting.commands != kPolicyCommand;
  return (setting.commands & command.bit) != 0;
}

void add_operands(CLI::App& parser, const Command& command, Settings& settings) {
  const auto keep = [&settings](const std::string& value) { settings.operands.push_back(value); };
  for (const std::string_view name : split(command.operands, ' ')) {
    if (!name.empty()) parser.add_option_function<std::string>(std::string(name), keep)->required();
  }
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
  if (parser.get_parent() != nullptr) {
    throw InputError("`" + parser.get_name() + "` does not expect \"" + word +
                     "\"; name an input with -i, and a config with --config");
  }
  for (const Command& command : kCommands) known.emplace_back(command.name);
  throw InputError("there is no command \"" + word + "\"; did you mean " + nearest(word, known) +
                   "?");
}

// One config serves `run` and the stages of a pipe, whose input and output are their own.
void apply_config_for(const Command& command, const std::string& file, Settings& settings) {
  apply_config(file, settings);
  if (command.bit == kRunOnly) return;
  settings.output.clear();
  if (command.bit != kPromptsCommand) settings.questions.clear();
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
  for (const Command& command : kCommands) {
    CLI::App* parser = app.add_subcommand(command.name, command.help);
    parser->add_option("--config", config_file, "A YAML file of settings, which flags override")
        ->type_name("FILE");
    for (const Setting& setting : table) {
      if (takes(command, setting)) setting_of[add_option(*parser, setting)] = &setting;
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

  const Command& command = *std::ranges::find(kCommands, parser.get_name(), &Command::name);
  if (parser.count("--config") > 0) apply_config_for(command, config_file, settings);
  for (const auto& [option, setting] : setting_of) {
    if (option->count() > 0) apply_setting(*setting, value_of(*option, *setting));
  }
  command.call(settings);
  return 0;
}

}  // namespace
}  // namespace kgprobe

int main(int argc, char** argv) {
  try {
    return kgprobe::run_program(argc, argv);
  } catch (const kgprobe::InputError& error) {
    kgprobe::log_error(error.what());
    return 2;
  } catch (const std::exception& error) {
    // libtorch appends a stack trace to its messages.
    const std::string_view message = error.what();
    kgprobe::log_error(message.substr(0, message.find("\nException raised from")));
    return 1;
  }
}
