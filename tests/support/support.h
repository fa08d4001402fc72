#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "dataset/record_stream.h"
#include "kgprobe/base/json.h"

// For a test that reads the public data sets, which live beside the repository.
#define REQUIRE_SHARED_DATA()                        \
  if (!std::filesystem::exists(shared_path("data"))) \
  GTEST_SKIP() << "the shared data sets are not at " << shared_path("data")

namespace kgprobe {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pointwise;
using testing::UnorderedElementsAre;

Path source_path(const Path& relative);
Path shared_path(const Path& relative);
/// What tests/reference/make_references.py wrote.
Path reference_path(const Path& relative);
/// A tiny random T5, for tests that need some model.
Path tiny_model();

std::string read_bytes(const Path& path);
std::vector<Json> parse_jsonl(const std::string& text);
std::vector<Json> read_jsonl(const Path& path);
std::vector<Json> drain(const RecordStream& records);
Record record_of(const std::string& json);

/// The mean over the records of the largest difference between their base probabilities.
double mean_base_error(const std::vector<Json>& records, const std::vector<Json>& exact);

/// The message of the InputError that `action` throws, or "no error".
std::string input_error_of(const std::function<void()>& action);

struct ShellResult {
  int status = 0;
  std::string out;
  std::string err;
};

/// A temporary folder that is deleted with the test.
class Sandbox : public testing::Test {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() override;

  Path path(const Path& name) const { return folder_ / name; }
  /// Compresses if the name ends in ".gz".
  Path write(const Path& name, std::string_view bytes) const;
  std::string read(const Path& name) const { return read_bytes(path(name)); }
  bool exists(const Path& name) const { return std::filesystem::exists(path(name)); }
  /// Copies a folder of the references, to be changed.
  Path copy(const Path& from, const Path& name) const;
  void edit_json(const Path& name, const std::function<void(Json&)>& change) const;

  /// Runs bash in the folder, with pipefail, `kgprobe` on the PATH, its own cache and no GPU.
  /// $MODEL is a tiny model; $QUESTIONS and $GRAPH are the demo's.
  ShellResult shell(const std::string& script) const;
  /// The script's output. Fails the test unless it succeeds.
  std::string succeed(const std::string& script) const;
  /// The script's error message. Fails the test unless there is exactly one, and that exit code.
  std::string fail(const std::string& script, int status = 2) const;

 private:
  Path folder_;
};

}  // namespace kgprobe
