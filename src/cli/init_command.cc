#include <fmt/format.h>

#include <array>

#include "base/resources.h"
#include "cli/commands.h"

namespace kgprobe {

void init_command(const Settings& settings) {
  constexpr auto kFiles = std::to_array<std::string_view>(
      {"starter/experiment.yaml", "starter/kscope.yaml", "starter/rag.yaml", "demo/questions.jsonl",
       "demo/graph.tsv", "demo/contexts.jsonl", "demo/retrieved.jsonl"});
  const Path folder = settings.operands.empty() ? "." : settings.operands.front();
  OutputSet outputs;
  for (const std::string_view name : kFiles) {
    const Path file = folder / Path(name).filename();
    if (std::filesystem::exists(file))
      throw InputError(file.lexically_normal().string() + " is already there; name a new folder");
    outputs.add(file, resource(name));
  }
  outputs.commit();
  write_file("-",
             fmt::format(
                 "wrote a config for each study, and sample data; try\n  kgprobe run --config {}\n",
                 (folder / "experiment.yaml").lexically_normal().string()));
}

}  // namespace kgprobe
