#include "kgprobe/model/model.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.h"
#include "base/log.h"
#include "base/resources.h"
#include "base/strings.h"
#include "model/local_models.h"
#include "model/local_network.h"
#include "model/memory_plan.h"
#include "model/score_cache.h"
#include "model/served_model.h"
#include "model/served_sampler.h"

namespace kgprobe {
namespace {

// Parts of the cache's keys. Raise one when a change to the forward pass would move a score by more
// than float32's rounding. Raising only the second keeps users' float32 scores.
constexpr int kScoreRevision = 1;
constexpr int kLowPrecisionRevision = 3;

void settle_device(ModelOptions& options) {
  const bool is_int8 = options.dtype == "int8";
  options.device = resolve_device(is_int8 && options.device == "auto" ? "cpu" : options.device);
  if (is_int8 && options.device != "cpu") {
    throw InputError("--dtype int8 runs on a CPU only; use --dtype bfloat16 on a GPU");
  }
  if (is_int8 && options.stock_kernels)
    throw InputError("--dtype int8 has no stock kernels; leave out --stock-kernels");
  if (options.dtype == "auto") {
    options.dtype =
        options.device != "cpu" && gpus_have_bfloat16(options.device) ? "bfloat16" : "float32";
  }
  if (options.dtype != "float32" && options.dtype != "bfloat16" && !is_int8) {
    throw InputError(fmt::format(
        "--dtype {} is not supported{}; use float32, bfloat16 or int8", options.dtype,
        options.dtype == "float16" ? ", because some models' activations overflow it" : ""));
  }
}

NetworkConfig parse_network(const ConfigReader& reader) {
  const Json& type = member(reader.json(), "model_type");
  const std::vector<std::string> families = Family::model_types();
  if (type != "t5" &&
      (!type.is_string() || std::ranges::count(families, type.get<std::string>()) == 0)) {
    throw InputError(fmt::format(
        "{}: the architecture (model_type {}) is not supported; use one of t5, {}, or serve this "
        "model with vLLM",
        reader.file().string(), type.dump(), join(families, ", ")));
  }
  if (reader.has("quantization_config")) {
    throw InputError(reader.file().string() +
                     ": quantised weights are not supported; use the originals");
  }
  if (type == "t5") return parse_t5_config(reader);
  return parse_decoder_config(reader);
}

}  // namespace

struct Model::Network {
  std::string architecture;
  NetworkConfig config;
};

Model::Model(ModelSpec spec, ModelOptions options)
    : spec_(std::move(spec)), source_(spec_.name), options_(std::move(options)) {
  if (!options_.loaded) options_.loaded = std::make_shared<LoadedModels>();
  if (spec_.server) {
    served_ = std::make_shared<ServedModel>(spec_, *spec_.server, options_);
    options_.device = served_->client().base_url();
    options_.dtype = "served";
  } else {
    open_local();
  }
}

void Model::open_local() {
  settle_device(options_);
  checkpoint_ = std::make_shared<Checkpoint>(spec_.name);
  spec_.name = checkpoint_->name();
  const Path file = checkpoint_->require("config.json");
  const ConfigReader reader(read_json_object(file), file);
  const NetworkConfig config = parse_network(reader);
  if (parameter_count(config) > kMaxParameters)
    throw InputError(file.string() + ": no model is as large as these sizes; mend the config");
  network_ =
      std::make_shared<Network>(Network{reader.value<std::string>("model_type", ""), config});

  const std::size_t trained_length =
      std::visit([](const auto& one) { return one.trained_length; }, config);
  options_.max_tokens = options_.max_tokens.value_or(trained_length);
  if (const auto* t5 = std::get_if<T5Config>(&config)) {
    vocabulary_ = read_t5_vocabulary(*checkpoint_, t5->eos_id);
    return;
  }
  if (max_tokens() > most_possible_tokens()) {
    throw InputError(
        fmt::format("kgprobe has positions for {} only up to {} tokens; lower --max-tokens", name(),
                    most_possible_tokens()));
  }
  vocabulary_ = read_decoder_vocabulary(*checkpoint_, reader.json());
}

const Vocabulary& Model::vocabulary() const {
  return served_ && !options_.only_samples ? served_->vocabulary() : vocabulary_;
}

std::size_t Model::max_tokens() const {
  const std::size_t asked = options_.max_tokens.value_or(SIZE_MAX);
  return served_ ? std::min(asked, most_possible_tokens()) : asked;
}

std::size_t Model::most_possible_tokens() const {
  if (served_) return served_->window().value_or(SIZE_MAX) - 1;  // It keeps one for itself.
  const auto* decoder = std::get_if<DecoderConfig>(&network_->config);
  return decoder != nullptr ? decoder->longest.value_or(SIZE_MAX) : SIZE_MAX;
}

bool Model::scores_by_chat() const { return served_ && served_->scores_by_chat(); }

Json Model::server_behaviour() const {
  if (!served_) return nullptr;
  const std::optional<Behaviour>& seen = served_->recognition().behaviour;
  return seen ? seen->to_json() : Json();
}

bool Model::server_differs_from(const Json& behaviour) const {
  if (!served_ || !behaviour.is_object()) return false;
  const std::optional<Behaviour>& seen = served_->recognition().behaviour;
  return seen && seen->clearly_differs(Behaviour::from_json(behaviour));
}

Model Model::in_float32() const {
  Model exact = *this;
  exact.options_.dtype = "float32";
  exact.options_.loaded = std::make_shared<LoadedModels>();
  exact.streams_weights_ = true;
  return exact;
}

Model::Footprint Model::footprint() const {
  if (is_served()) return {};
  const MemoryEstimate needed = estimate_memory(local_model());
  std::size_t at_hand = device() == "cpu" ? memory_bytes() : SIZE_MAX;
  for (const int gpu : gpu_indices(device())) at_hand = std::min(at_hand, describe_gpu(gpu).bytes);
  return {.architecture = network_->architecture,
          .parameters = static_cast<std::size_t>(parameter_count(network_->config)),
          .bytes = needed.usual,
          .least_bytes = needed.least,
          .device_bytes = at_hand,
          .exceeds_memory = needed.least > at_hand};
}

std::size_t Model::free_bytes() const {
  if (is_served() || device() == "cpu") return free_memory_bytes();
  std::size_t least = SIZE_MAX;
  for (const int gpu : gpu_indices(device())) least = std::min(least, free_gpu_bytes(gpu));
  return least;
}

std::vector<KernelReport> Model::try_kernels() const {
  return is_served() ? std::vector<KernelReport>() : try_gpu_kernels(local_model());
}

std::string Model::products() const {
  if (is_served()) return dtype();
  if (device() == "cpu") return cpu_products(dtype());
  return gpus_have_bfloat16(device()) ? dtype() : "float32";
}

const std::string& Model::fingerprint() const {
  if (fingerprint_.empty()) {
    Hasher hasher;
    std::vector<Path> files = vocabulary_.files;
    if (spec_.server) {
      hasher.add(device()).add(name());
      if (!spec_.server->extra.empty()) hasher.add(dumped(spec_.server->extra));
      if (!options_.only_samples && !scores_by_chat()) files = vocabulary().files;
    } else {
      std::ranges::copy(checkpoint_->weight_files(), std::back_inserter(files));
      files.push_back(checkpoint_->require("config.json"));
    }
    for (const Path& file : files) hasher.add(file_sha256(file, options_.cache_folder));
    fingerprint_ = hasher.finish().hex();
  }
  return fingerprint_;
}

Hash128 Model::last_scope_key() const {
  return Hasher().add("last scope").add(served_subject(served_->client(), name())).finish();
}

std::string Model::presumed_cache_scope() const {
  if (served_) return ScoreCache(options_.cache_folder).find_text(last_scope_key()).value_or("");
  return has_weights_at_hand() ? cache_scope() : "";
}

std::string Model::cache_scope() const {
  if (served_) {
    std::string scope =
        fmt::format("{} {} served {}", kScoreRevision, fingerprint(), served_->recognition().id);
    if (scope != presumed_cache_scope())
      ScoreCache(options_.cache_folder, name()).store_text(last_scope_key(), scope);
    return scope;
  }
  std::string scope = fmt::format("{} {} {} {}", kScoreRevision, fingerprint(), dtype(),
                                  device().substr(0, device().find(':')));
  if (dtype() != "float32") scope += fmt::format(" {}", kLowPrecisionRevision);
  // In a lower precision, processors differ by more than rounding.
  if (dtype() != "float32" && (device() == "cpu" || products() != dtype()))
    scope += " " + products();
  if (options_.stock_kernels) scope += " stock";
  if (dtype() == "int8") scope += " " + Hasher().add(resource("calibration.json")).finish().hex();
  return scope;
}

TokenIds Model::stop_ids() const {
  TokenIds ids;
  if (vocabulary_.eos_id) ids.push_back(*vocabulary_.eos_id);
  for (const char* name : {"config.json", "generation_config.json"}) {
    const auto file = checkpoint_->find(name);
    const Json config = file ? read_json_object(*file) : Json();
    for (const Json& listed : member(config, "eos_token_id")) {  // One id, or a list.
      if (const auto id = as_count(listed)) ids.push_back(static_cast<TokenId>(*id));
    }
  }
  return ids;
}

void Model::log_loading() const {
  if (is_served()) {
    log_info(fmt::format("asking {} for {}", device(), name()));
    return;
  }
  if (options_.loaded->has<LocalNetwork>(source_)) return;
  log_info(fmt::format("loading {} on {} in {}", name(), device(), dtype()));
  if (dtype() == "bfloat16" && products() == "float32") {
    log_info(
        fmt::format("this {} would only emulate bfloat16, so it holds the weights in bfloat16 and "
                    "computes in float32; that saves memory, but no time",
                    device() == "cpu" ? "processor" : "GPU"));
  }
}

LocalModel Model::local_model() const {
  return {.config = network_->config, .options = options_, .streams_weights = streams_weights_};
}

std::shared_ptr<const LocalNetwork> Model::load_network() const {
  const auto network = options_.loaded->get<LocalNetwork>(source_, [&] {
    if (const Footprint needed = footprint(); needed.exceeds_memory && !streams_weights_) {
      log_warning(fmt::format("{} needs about {:.1f} GB, more than this {} has{}", name(),
                              static_cast<double>(needed.least_bytes) / 1e9,
                              device() == "cpu" ? "machine" : "GPU",
                              dtype() == "float32" ? "; --dtype bfloat16 halves the weights" : ""));
    }
    LocalModel model = local_model();
    model.weight_files = checkpoint_->weight_files();
    model.options.loaded.reset();  // Or it would keep its own keeper alive.
    if (dtype() == "int8") model.calibration = calibration_requests(vocabulary_);
    return std::make_shared<LocalNetwork>(std::move(model));
  });
  std::vector<KernelReport> reports;
  for (std::size_t i = 0; network->is_on_gpu() && i < network->replicas(); ++i)
    reports.push_back(network->kernels(i).report());
  options_.loaded->set_kernels(source_, std::move(reports));
  return network;
}

std::unique_ptr<Scorer> Model::load_scorer() const {
  if (served_) return served_->make_scorer();
  return make_local_scorer(load_network());
}

std::unique_ptr<Sampler> Model::load_sampler(
    const std::optional<std::string>& system_prompt) const {
  if (served_) return make_served_sampler(served_->chat(std::nullopt), system_prompt, std::nullopt);
  return make_local_sampler(load_network(), vocabulary_.tokenizer);
}

}  // namespace kgprobe
