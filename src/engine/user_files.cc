#include "engine/user_files.h"

#include <algorithm>

#include "base/lists.h"
#include "base/output_file.h"
#include "base/strings.h"
#include "engine/inputs.h"
#include "graph/index_format.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

// All but the questions and the graph, which may be names.
std::vector<InputFile> lesser_inputs(const Settings& settings) {
  std::vector<InputFile> inputs;
  const auto add = [&](const char* role, const auto& paths) {
    for (const auto& path : paths) inputs.push_back({role, path});
  };
  add("graph_names", settings.graph_layout.name_files);
  add("trec_run", settings.trec.runs);
  if (!settings.trec.corpus.empty()) add("corpus", files_read_for({settings.trec.corpus}));
  if (!settings.trec.qrels.empty()) inputs.push_back({"qrels", settings.trec.qrels});
  if (!StatementStyle::is_built_in(settings.style)) inputs.push_back({"style", settings.style});
  if (!settings.prompt.examples.empty())
    add("examples", files_read_for({settings.prompt.examples}));
  add("wording", filtered(settings.variants.wordings, std::not_fn(is_built_in_wording)));
  return inputs;
}

}  // namespace

std::vector<InputFile> run_inputs(const Settings& settings) {
  std::vector<InputFile> inputs;
  for (const RecordFile& file : question_files(settings)) {
    for (const Path& part : files_read_for(file)) inputs.push_back({"questions", part});
  }
  if (!settings.graph.empty()) inputs.push_back({"graph", graph_file(settings)});
  std::ranges::move(lesser_inputs(settings), std::back_inserter(inputs));
  return inputs;
}

bool is_kgprobe_output(const Path& file) {
  try {
    LineReader lines(file);
    const std::string_view start = lines.peek();
    const std::string_view line = start.substr(0, start.find('\n'));
    return start.empty() || start.starts_with(kIndexMagic) ||
           (line.starts_with("{\"schema\":") && contains(line, ",\"of\":")) ||
           (line.starts_with("{\"model\":") && contains(line, ",\"dataset\":") &&
            contains(line, ",\"prompt\":")) ||
           (contains(line, ": question ") &&
            (line.ends_with(" confidence") || line.ends_with(", by context") ||
             line.ends_with(", by condition")));
  } catch (const InputError&) {
    return false;
  }
}

void require_replaceable(const Path& file) {
  refuse_if_input(file);
  if (!is_regular_file(file) || is_kgprobe_output(file)) return;
  throw InputError(file.string() +
                   " is not a file that kgprobe wrote; move or delete it, or name another output");
}

void guard_user_files(const Settings& settings, const std::string& config_file) {
  // A folder's files are protected as they are opened.
  for (const auto* paths : {&settings.questions, &settings.labels}) {
    for (const std::string& path : *paths) protect_input(path);
  }
  for (const std::string* path : {&settings.graph, &config_file}) protect_input(*path);
  for (const InputFile& input : lesser_inputs(settings)) protect_input(input.path);
  if (settings.questions.empty() || std::ranges::count(settings.questions, "-") > 0)
    protect_input("/dev/stdin");
  if (is_input("/dev/stdout"))
    throw InputError("the standard output is also an input; send it to another file");
  if (settings.output != "-" && settings.output != "/dev/stdout")
    require_replaceable(settings.output);
}

}  // namespace kgprobe
