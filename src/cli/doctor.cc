#include <fmt/format.h>

#include <utility>

#include "base/output_file.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "engine/chain.h"
#include "engine/manifest.h"
#include "kgprobe/base/error.h"
#include "kgprobe/model/machine.h"
#include "model/responder.h"

namespace kgprobe {
namespace {

void show(std::string_view label, const std::string& text) {
  write_file("-", fmt::format("{:<22}{}\n", label, printable(text)));
}

std::string gigabytes(std::size_t bytes) {
  return fmt::format("{:.1f} GB", static_cast<double>(bytes) / 1e9);
}

void show_machine(const Settings& settings) {
  show("cpu", counted(cores_at_hand(), "core") + ", " + gigabytes(memory_bytes()) + " of memory");
  show("processor", processor_name());
  show("vector instructions", vector_instructions());
  for (const char* dtype : {"bfloat16", "int8"})
    show(dtype, "multiplied in " + cpu_products(dtype));
  show("cuda", has_cuda_support() ? counted(gpu_count(), "GPU") : "not in this build");
  for (int index = 0; std::cmp_less(index, gpu_count()); ++index) {
    const Gpu gpu = describe_gpu(index);
    show(fmt::format("  cuda:{}", index),
         fmt::format("{}, compute capability {:.1f}, {} of memory", gpu.name, gpu.capability / 10.0,
                     gigabytes(gpu.bytes)));
  }
  const Json versions = library_versions();
  for (const auto& [name, number] : versions.items()) show(name, number);
  show("cache", std::filesystem::absolute(settings.cache_folder()));
  show("model cache", HubSettings::from_environment().cache_folder);
}

std::string memory_verdict(const Model& model, const Model::Footprint& needed) {
  if (model.device() == "cpu")
    return needed.exceeds_memory ? ", which is more than this machine has" : "";
  if (needed.exceeds_memory) {
    return fmt::format(", and at least {}, which is more than the GPU's {}{}",
                       gigabytes(needed.least_bytes), gigabytes(needed.device_bytes),
                       model.dtype() == "float32" ? "; --dtype bfloat16 halves the weights" : "");
  }
  const std::size_t free = model.free_bytes();
  if (needed.least_bytes > free) {
    return fmt::format(", and at least {}, but only {} of the GPU's {} is free",
                       gigabytes(needed.least_bytes), gigabytes(free),
                       gigabytes(needed.device_bytes));
  }
  return fmt::format("; it fits{} in the {} that is free",
                     needed.bytes > free ? ", with smaller batches," : "", gigabytes(free));
}

void show_model(const ModelSpec& spec, const Settings& settings) {
  if (spec.server && !has_scoring_study(settings)) {
    ModelOptions options = settings.model;
    options.only_samples = true;
    Runtime runtime(spec, options);
    Responder responder(runtime, settings.prompt.format);
    const Decoding decoding{.max_new_tokens = 1};
    const Reply reply = responder.ask({{"Hello", decoding}}).front();
    if (reply.end == Reply::End::kFailed) throw InputError(reply.text);
    show("  supported", "yes, for sampling");
    show("  thinking", responder.thinks() ? "on" : "off");
    return;
  }
  const Model model(spec, settings.model);
  const RequestEncoder encoder(model, settings.prompt.format, {},
                               settings.prompt.target == "letter");
  if (encoder.sends_messages()) {
    const ScoreRequest trial =
        encoder.encode("Which is cold? (A) ice (B) fire\nReply with the letter.", {"A", "B"});
    model.load_scorer()->score({&trial, 1});
  } else if (model.is_served()) {
    model.load_scorer();  // This tries the server.
  }
  const std::string format = encoder.describe().at("format");
  show("  supported", encoder.sends_messages() ? "yes, for letters, from its `top_logprobs`"
                                               : "yes, in the format " + format);
  if (model.is_served()) {
    show("  memory", "none here; it is served at " + model.device());
    return;
  }
  const Model::Footprint footprint = model.footprint();
  show("  architecture", fmt::format("{}, {:.0f} million parameters", footprint.architecture,
                                     static_cast<double>(footprint.parameters) / 1e6));
  show("  memory", fmt::format("about {} on {} in {}{}", gigabytes(footprint.bytes), model.device(),
                               model.dtype(), memory_verdict(model, footprint)));
  for (const KernelReport& report : model.try_kernels()) {
    show("  kernels", fmt::format("{} on cuda:{}{}", report.is_tuned ? "tuned" : "plain",
                                  report.gpu.index, report.is_tuned ? "" : ": " + report.reason));
  }
  try {
    show("  weights", model.has_weights_at_hand() ? "need no download" : "will be downloaded");
  } catch (const InputError& error) {
    show("  weights", error.what());
  }
}

}  // namespace

void doctor_command(const Settings& settings) {
  show_machine(settings);
  std::vector<std::string> unusable;
  for (const ModelSpec& spec : settings.models) {
    show("model", spec.name);
    try {
      show_model(spec, settings);
    } catch (const std::runtime_error& error) {
      show("  supported", std::string("no: ") + error.what());
      unusable.push_back(spec.name);
    }
  }
  if (!unusable.empty())
    throw InputError(join(unusable, ", ") + " cannot be used; the reason is listed above");
}

}  // namespace kgprobe
