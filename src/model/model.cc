#include "kgprobe/model/model.h"

#include <fmt/format.h>

#include "kgprobe/base/error.h"
#include "kgprobe/base/hash.h"
#include "kgprobe/base/json.h"
#include "model/local_scorer.h"
#include "model/t5/config.h"

namespace kgprobe {
namespace {

// Part of every cache key. Raise it when a change to the forward pass would change a score.
constexpr int kScoreRevision = 1;

ModelOptions settled(ModelOptions options) {
  options.device = resolve_device(options.device);
  if (options.dtype == "auto") options.dtype = options.device == "cpu" ? "float32" : "bfloat16";
  if (options.dtype != "float32" && options.dtype != "bfloat16") {
    throw InputError(
        fmt::format("--dtype {} is not supported{}; use float32 or bfloat16", options.dtype,
                    options.dtype == "float16" ? ", because T5's activations overflow it" : ""));
  }
  return options;
}

T5Config read_config(const Path& file) {
  const Json config = read_json_object(file);
  if (const Json& type = member(config, "model_type"); type != "t5") {
    throw InputError(
        fmt::format("{}: the architecture (model_type {}) is not supported; use a T5 "
                    "model (1.0, 1.1 or Flan)",
                    file.string(), type.dump()));
  }
  if (!member(config, "quantization_config").is_null()) {
    throw InputError(file.string() + ": quantised weights are not supported; use the originals");
  }
  return parse_t5_config(config, file);
}

Path find_tokenizer(const Checkpoint& checkpoint) {
  if (auto file = checkpoint.find("tokenizer.json")) return *file;
  // Without tokenizer.json, words added by fine-tuning would be split silently.
  if (const auto added = checkpoint.find("added_tokens.json")) {
    const Json tokens = read_json_object(*added);
    for (const auto& token : tokens.items()) {
      if (!token.key().starts_with("<extra_id_")) return checkpoint.require("tokenizer.json");
    }
  }
  if (auto file = checkpoint.find("spiece.model")) return *file;
  return checkpoint.require("tokenizer.json");
}

}  // namespace

Model::Model(const std::string& folder_or_name, ModelOptions options)
    : options_(settled(std::move(options))),
      checkpoint_(folder_or_name),
      config_(std::make_shared<T5Config>(read_config(checkpoint_.require("config.json")))),
      tokenizer_file_(find_tokenizer(checkpoint_)),
      tokenizer_(load_t5_tokenizer(tokenizer_file_)) {}

TokenId Model::eos_id() const { return config_->eos_id; }

std::size_t Model::max_tokens() const {
  return options_.max_tokens.value_or(config_->trained_length);
}

const std::string& Model::fingerprint() const {
  if (fingerprint_.empty()) {
    std::vector<Path> files = checkpoint_.weight_files();
    files.insert(files.end(), {checkpoint_.require("config.json"), tokenizer_file_});
    Hasher hasher;
    for (const Path& file : files) hasher.add(file_sha256(file, options_.cache_folder));
    fingerprint_ = hasher.finish().hex();
  }
  return fingerprint_;
}

std::string Model::cache_scope() const {
  return fmt::format("{} {} {} {}", kScoreRevision, fingerprint(), dtype(),
                     device().substr(0, device().find(':')));
}

std::unique_ptr<Scorer> Model::load_scorer() const {
  return load_local_scorer(*config_, checkpoint_.weight_files(), options_);
}

}  // namespace kgprobe
