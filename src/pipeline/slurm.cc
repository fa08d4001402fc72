#include "pipeline/slurm.h"

#include <fmt/format.h>

#include <array>
#include <cstdio>

#include "kgprobe/base/resources.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/pipeline/config.h"
#include "pipeline/inputs.h"
#include "pipeline/kscope_stages.h"
#include "pipeline/run_folder.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

std::string shell_word(std::string_view text) {
  return '\'' + replace_all(text, "'", R"('\'')") + '\'';
}

std::string shell_words(const std::vector<std::string>& texts) {
  std::string words;
  for (const std::string& text : texts) words += ' ' + shell_word(text);
  return words;
}

// Returns the job's id.
std::string sbatch(const std::vector<std::string>& arguments) {
  const std::string command = "sbatch --parsable" + shell_words(arguments);
  FILE* pipe =
      popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor): each word is quoted.
  if (pipe == nullptr) throw_file_error("start", "sbatch");
  std::array<char, 256> line{};
  const bool has_id = fgets(line.data(), line.size(), pipe) != nullptr;
  if (pclose(pipe) != 0 || !has_id) {
    throw InputError(
        "sbatch did not take the job, as it says above; check that Slurm is here, and the options "
        "in `sbatch`");
  }
  return std::string(split(trim(line.data()), ';').front());
}

// Compute nodes often have no network, and a slip is better found before the queue.
void check_and_download(const Settings& settings) {
  RunFolder::check(settings);
  const RecordStream records = open_variants(settings);
  std::size_t count = 0;
  while (records->next()) ++count;
  if (count < settings.cluster.slurm_jobs)
    throw InputError(fmt::format("{} questions cannot fill so many jobs; lower --slurm", count));
  open_graph_if_named(settings);
  Settings here = settings;
  here.model.device = "cpu";  // This machine may have no GPU.
  require_models(here);
  for (const ModelSpec& spec : here.models) {
    if (spec.server) continue;
    const Model model(spec, model_options(here));
    model.fingerprint();
    model.stop_ids();
  }
  if (settings.study == Study::kKscope) check_helper_models(here);
}

// The merge has a command line of its own, so it is given the report's settings as a config.
std::string report_config(Settings settings) {
  Json config = Json::object();
  for (const Setting& setting : setting_table(settings)) {
    const Json value = setting.binding.show();
    const bool is_for_report =
        (setting.commands & kMergeCommand) != 0 && (setting.commands & kGroundCommand) == 0;
    if (is_for_report && !value.is_null()) config[setting.key] = value;
  }
  return dumped(config, 2) + '\n';
}

}  // namespace

void submit_to_slurm(const Settings& settings) {
  check_and_download(settings);
  const Path output = fs::absolute(settings.output);
  const Path folder = output / "slurm";
  const std::size_t jobs = settings.cluster.slurm_jobs.value_or(1);
  const std::string program = shell_word(fs::read_symlink("/proc/self/exe").string());
  write_file(
      folder / "shard.sh",
      fmt::format(
          "#!/usr/bin/env bash\nkgprobe={}\nrun=({} )\nshards={}\nshared_cache={}\nsaved={}\n{}",
          program, shell_words(settings.command_line), jobs,
          shell_word(fs::absolute(settings.cache_folder()).string()), shell_word(folder.string()),
          resource("slurm/shard.sh")));
  write_file(folder / "report.yaml", report_config(settings));
  std::vector<std::string> merge = {"merge", "--config", folder / "report.yaml",
                                    "-o",    output,     "-i"};
  for (std::size_t index = 0; index < jobs; ++index)
    merge.push_back(shard_folder(output, {index, jobs}));
  write_file(folder / "merge.sh",
             fmt::format("#!/usr/bin/env bash\nexec {}{}\n", program, shell_words(merge)));

  const auto submit = [&](std::vector<std::string> options, const std::string& log,
                          const char* script) {
    options.insert(options.end(),
                   {"--requeue", "--open-mode=append",
                    "--output=" + replace_all(folder.string(), "%", "%%") + '/' + log});
    options.insert(options.end(), settings.cluster.sbatch_options.begin(),
                   settings.cluster.sbatch_options.end());
    options.push_back(folder / script);
    return sbatch(options);
  };
  const std::string array = submit({"--job-name=kgprobe", fmt::format("--array=0-{}", jobs - 1)},
                                   "shard-%a.log", "shard.sh");
  const std::string merging = submit(
      {"--job-name=kgprobe-merge", "--dependency=afterok:" + array, "--kill-on-invalid-dep=yes"},
      "merge.log", "merge.sh");
  write_file(
      "-",
      fmt::format("submitted the shards as job {}, and their merge as job {}; the logs go to {}\n",
                  array, merging, folder.string()));
}

}  // namespace kgprobe
