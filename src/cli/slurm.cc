#include <fmt/format.h>

#include <array>
#include <cstdio>

#include "base/escape.h"
#include "base/file_list.h"
#include "base/resources.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "engine/chain.h"
#include "engine/inputs.h"
#include "engine/run_folder.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

std::string shell_words(const std::vector<std::string>& texts) {
  std::string words;
  for (const std::string& text : texts) words += ' ' + escape_shell(text);
  return words;
}

// "123", "123;cluster" or "Submitted batch job 123", among the lines of a site's banner.
std::string job_id_in(std::string_view output) {
  constexpr std::string_view kLead = "Submitted batch job ";
  std::string id;
  for (std::string_view line : split(output, '\n')) {
    line = trim(line);
    if (line.starts_with(kLead)) line = split(line.substr(kLead.size()), ' ').front();
    line = line.substr(0, line.find(';'));
    if (!line.empty() && line.find_first_not_of("0123456789") == std::string_view::npos) id = line;
  }
  return id;
}

// Returns the job's id, or nothing if it was refused.
std::optional<std::string> sbatch(const std::vector<std::string>& arguments, bool needs_gpus) {
  const std::string command =
      std::string(needs_gpus ? ""
                             : "unset SBATCH_GRES SBATCH_GRES_FLAGS SBATCH_GPUS SBATCH_GPU_BIND "
                               "SBATCH_GPU_FREQ SBATCH_GPUS_PER_NODE SBATCH_GPUS_PER_TASK "
                               "SBATCH_CPUS_PER_GPU SBATCH_MEM_PER_GPU; ") +
      "sbatch --parsable" + shell_words(arguments);
  FILE* pipe =
      popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor): each word is quoted.
  if (pipe == nullptr) throw_file_error("start", "sbatch");
  std::string output;
  for (std::array<char, 256> part{}; fgets(part.data(), part.size(), pipe) != nullptr;)
    output += part.data();
  if (pclose(pipe) != 0) return std::nullopt;
  std::string id = job_id_in(output);
  if (!id.empty()) return id;
  throw InputError(fmt::format("sbatch gave no job id, only \"{}\"; see squeue for what it queued",
                               trim(output)));
}

std::vector<std::string> without_gpu_options(const std::vector<std::string>& options) {
  std::vector<std::string> kept;
  bool is_dropping = false;  // A value may follow its option as a word of its own.
  for (const std::string& word : options) {
    if (word.starts_with('-')) {
      const std::string name = word.substr(0, word.find('='));
      is_dropping = name.starts_with("-G") || name.starts_with("--gres") ||
                    name.starts_with("--tres") || (name.starts_with("--") && contains(name, "gpu"));
    }
    if (!is_dropping) kept.push_back(word);
  }
  return kept;
}

// Compute nodes often have no network, and a slip is better found before the queue.
void check_and_download(const Settings& settings) {
  RunFolder::check(settings);
  const RecordStream records = open_variants(settings);
  std::size_t count = 0;
  while (records->next()) ++count;
  if (count < settings.cluster.slurm_jobs)
    throw InputError(fmt::format("{} questions cannot fill so many jobs; lower --slurm", count));
  Settings here = settings;
  here.model.device = "cpu";  // This machine may have no GPU.
  const Run run(here, Run::Mode::kStage);
  run.graph();
  check_run(run);
  for (const ModelSpec& spec : here.models) {
    if (spec.server) continue;
    const Model& model = run.runtime(spec).model();
    model.fingerprint();
    model.stop_ids();
  }
}

// The merge has a command line of its own, so it is given the report's settings as a config.
std::string report_config(Settings settings) {
  Json config = Json::object();
  for (const Setting& setting : setting_table(settings)) {
    const Json value = setting.binding.show();
    if (setting.is_among("reanalysis results page require") && !value.is_null())
      config[setting.key] = value;
  }
  return dumped(config, 2) + '\n';
}

}  // namespace

void submit_to_slurm(const Settings& settings) {
  check_and_download(settings);
  const Path output = fs::absolute(settings.output);
  const Path folder = output / "slurm";
  const std::size_t jobs = settings.cluster.slurm_jobs.value_or(1);
  const std::string program = escape_shell(fs::read_symlink("/proc/self/exe").string());
  OutputSet scripts;
  scripts.add(
      folder / "shard.sh",
      fmt::format(
          "#!/usr/bin/env bash\nkgprobe={}\nrun=({} )\nshards={}\nshared_cache={}\nsaved={}\n{}",
          program, shell_words(settings.command_line), jobs,
          escape_shell(fs::absolute(settings.cache_folder()).string()),
          escape_shell(folder.string()), resource("slurm/shard.sh")));
  scripts.add(folder / "report.yaml", report_config(settings));
  std::vector<std::string> merge = {"merge", "--config", folder / "report.yaml",
                                    "-o",    output,     "-i"};
  for (std::size_t index = 0; index < jobs; ++index)
    merge.push_back(shard_folder(output, {index, jobs}));
  scripts.add(folder / "merge.sh",
              fmt::format("#!/usr/bin/env bash\nexec {}{}\n", program, shell_words(merge)));
  FileList(folder, "slurm").commit(scripts);
  // The command line may hold a key, and a cluster's disk is shared.
  fs::permissions(folder / "shard.sh", fs::perms::owner_read | fs::perms::owner_write);

  // Of two equal options the last holds, so those that tie the jobs together follow the user's.
  const auto submit = [&](std::vector<std::string> options, const std::string& log,
                          const char* script, const std::vector<std::string>& ties,
                          bool needs_gpus) {
    options.insert(options.end(),
                   {"--requeue", "--open-mode=append",
                    "--output=" + replace_all(folder.string(), "%", "%%") + '/' + log});
    const std::vector<std::string>& given = settings.cluster.sbatch_options;
    std::ranges::copy(needs_gpus ? given : without_gpu_options(given), std::back_inserter(options));
    std::ranges::copy(ties, std::back_inserter(options));
    options.push_back(folder / script);
    return sbatch(options, needs_gpus);
  };
  const auto array = submit({"--job-name=kgprobe", fmt::format("--array=0-{}", jobs - 1)},
                            "shard-%a.log", "shard.sh", {}, /*needs_gpus=*/true);
  if (!array) {
    throw InputError(
        "sbatch did not take the job, as it says above; check that Slurm is here, and the options "
        "in `sbatch`");
  }
  const std::vector<std::string> ties = {"--dependency=afterok:" + *array,
                                         "--kill-on-invalid-dep=yes"};
  auto merging =
      submit({"--job-name=kgprobe-merge"}, "merge.log", "merge.sh", ties, /*needs_gpus=*/false);
  // Some partitions take no job that lacks a GPU.
  if (!merging)
    merging =
        submit({"--job-name=kgprobe-merge"}, "merge.log", "merge.sh", ties, /*needs_gpus=*/true);
  if (!merging) {
    throw InputError(
        fmt::format("sbatch took the shards as job {} but not their merge, as it says above; run "
                    "{} when they end",
                    *array, (folder / "merge.sh").string()));
  }
  write_file(
      "-",
      fmt::format("submitted the shards as job {}, and their merge as job {}; the logs go to {}\n",
                  *array, *merging, folder.string()));
}

}  // namespace kgprobe
