#include "support/support.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <random>

#include "base/output_file.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

namespace fs = std::filesystem;

std::string shell_word(const Path& path) {
  return fmt::format("'{}'", replace_all(path.string(), "'", "'\\''"));
}

}  // namespace

Path source_path(const Path& relative) { return Path(KGPROBE_SOURCE_DIR) / relative; }
Path shared_path(const Path& relative) { return source_path("../shared") / relative; }
Path reference_path(const Path& relative) { return source_path("build/references") / relative; }
Path tiny_model() { return reference_path("tiny_t5/untied_gated"); }

std::string read_bytes(const Path& path) { return std::string(MappedFile(path).bytes()); }

std::vector<Json> parse_jsonl(const std::string& text) {
  std::vector<Json> rows;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) rows.push_back(Json::parse(line));
  }
  return rows;
}

std::vector<Json> read_jsonl(const Path& path) { return parse_jsonl(read_bytes(path)); }

std::vector<Json> drain(const RecordStream& records) {
  std::vector<Json> rows;
  while (const auto record = records->next()) rows.push_back(record->fields);
  return rows;
}

Record record_of(const std::string& json) {
  return {.fields = Json::parse(json), .origin = "test"};
}

double mean_base_error(const std::vector<Json>& records, const std::vector<Json>& exact) {
  double sum = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    const std::vector<double> ours = records.at(i)["base"]["probs"];
    const std::vector<double> theirs = exact[i]["base"]["probs"];
    double largest = 0;
    for (std::size_t j = 0; j < ours.size(); ++j)
      largest = std::max(largest, std::abs(ours[j] - theirs[j]));
    sum += largest;
  }
  return sum / static_cast<double>(exact.size());
}

std::string input_error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

Sandbox::Sandbox()
    : folder_(fs::temp_directory_path() /
              fmt::format("kgprobe-test-{}-{}", getpid(), std::random_device()())) {
  fs::create_directories(folder_);
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

Path Sandbox::write(const Path& name, std::string_view bytes) const {
  write_file(path(name), bytes);
  return path(name);
}

Path Sandbox::copy(const Path& from, const Path& name) const {
  fs::copy(from, path(name), fs::copy_options::recursive);
  return path(name);
}

void Sandbox::edit_json(const Path& name, const std::function<void(Json&)>& change) const {
  Json value = read_json_object(path(name));
  change(value);
  write(name, value.dump());
}

ShellResult Sandbox::shell(const std::string& script) const {
  std::string program = "bash";
  std::string option = "-c";
  std::string text = fmt::format(
      "cd {} && exec </dev/null >.out 2>.err && set -o pipefail\n"
      "export PATH={}:$PATH KGPROBE_CACHE=$PWD/cache no_proxy=127.0.0.1,$no_proxy\n"
      "export CUDA_VISIBLE_DEVICES=\n"
      "MODEL={} QUESTIONS={} GRAPH={}\n{}",
      shell_word(folder_), shell_word(KGPROBE_PROGRAM_DIR), shell_word(tiny_model()),
      shell_word(source_path("data/demo/questions.jsonl")),
      shell_word(source_path("data/demo/graph.tsv")), script);
  const std::array<char*, 4> arguments = {program.data(), option.data(), text.data(), nullptr};
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, "bash", nullptr, nullptr, arguments.data(), environ) != 0 ||
      waitpid(child, &status, 0) != child) {
    throw std::runtime_error("cannot run bash");
  }
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          .out = read(".out"),
          .err = read(".err")};
}

std::string Sandbox::succeed(const std::string& script) const {
  ShellResult result = shell("set -e\n" + script);
  EXPECT_EQ(result.status, 0) << script << "\n" << result.err;
  return std::move(result.out);
}

std::string Sandbox::fail(const std::string& script, int status) const {
  const ShellResult result = shell(script);
  EXPECT_EQ(result.status, status) << script << "\n" << result.err;
  std::vector<std::string> errors;
  for (const std::string_view line : split(result.err, '\n')) {
    if (line.starts_with("kgprobe: error: ")) errors.emplace_back(line);
  }
  EXPECT_EQ(errors.size(), 1) << result.err;
  return join(errors, "\n");
}

}  // namespace kgprobe
