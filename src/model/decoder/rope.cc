#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "kgprobe/base/error.h"
#include "model/decoder/config.h"

namespace kgprobe {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

// A scaling slows each frequency by its factor, wholly or in part. This gives the part, from 0
// to 1.
using SlowedShare = std::function<double(double pair, double frequency)>;

SlowedShare llama3_share(const ConfigReader& scaling, double original_length) {
  const double low = scaling.positive("low_freq_factor", 0);
  const double high = scaling.positive("high_freq_factor", 0);
  if (high <= low) scaling.reject("high_freq_factor");
  return [=](double /*pair*/, double frequency) {
    return std::clamp((high - (original_length * frequency / kTurn)) / (high - low), 0.0, 1.0);
  };
}

SlowedShare yarn_share(const ConfigReader& scaling, double original_length, double base,
                       double width) {
  const auto pair_that_turns = [&](double turns) {
    return width * std::log(original_length / (turns * kTurn)) / (2 * std::log(base));
  };
  double low = pair_that_turns(scaling.positive("beta_fast", 32));
  double high = pair_that_turns(scaling.positive("beta_slow", 1));
  if (scaling.value("truncate", true)) {
    low = std::floor(low);
    high = std::ceil(high);
  }
  low = std::max(low, 0.0);
  high = std::min(high, width - 1);
  const double span = high == low ? 0.001 : high - low;
  return
      [=](double pair, double /*frequency*/) { return std::clamp((pair - low) / span, 0.0, 1.0); };
}

double yarn_gain(const ConfigReader& scaling, double factor) {
  const auto gain = [&](double weight) {
    return 1 + (0.1 * weight * std::log(std::max(factor, 1.0)));
  };
  const double own = scaling.value("mscale", 0.0);
  const double all = scaling.value("mscale_all_dim", 0.0);
  return scaling.positive("attention_factor",
                          own != 0 && all != 0 ? gain(own) / gain(all) : gain(1));
}

}  // namespace

void Rope::write_row(std::int64_t position, float* row) const {
  for (std::size_t pair = 0; pair < frequencies.size(); ++pair) {
    const float angle =
        static_cast<float>(position) * frequencies[pair];  // Rounded as in training.
    row[pair] = gain * std::cos(angle);
    row[pair + frequencies.size()] = gain * std::sin(angle);
  }
}

Rope read_rope(const ConfigReader& config, std::int64_t head_width, std::size_t trained_length) {
  const char* const key =
      member(config.json(), "rope_scaling").empty() ? "rope_parameters" : "rope_scaling";
  const Json& given = member(config.json(), key);
  if (!given.is_null() && (!given.is_object() || std::ranges::any_of(given, &Json::is_object)))
    config.reject(key);
  const ConfigReader scaling(given, config.file());
  const auto type = scaling.value("rope_type", scaling.value<std::string>("type", "default"));
  if (type != "default" && type != "linear" && type != "dynamic" && type != "llama3" &&
      type != "yarn") {
    throw InputError(
        fmt::format("{}: the RoPE scaling \"{}\" is not supported; use a model with none, linear, "
                    "dynamic, llama3 or yarn",
                    config.file().string(), type));
  }
  for (const ConfigReader* place : {&config, &scaling}) {
    if (place->value("partial_rotary_factor", 1.0) != 1) place->reject("partial_rotary_factor");
  }

  const auto width = static_cast<double>(head_width);
  const double base = scaling.positive("rope_theta", config.positive("rope_theta", 10'000));
  const double factor = type == "default" || type == "dynamic" ? 1 : scaling.positive("factor", 0);
  const double original_length = config.positive(
      "original_max_position_embeddings",
      scaling.positive("original_max_position_embeddings", static_cast<double>(trained_length)));
  SlowedShare share = [](double, double) { return 1.0; };
  if (type == "llama3") share = llama3_share(scaling, original_length);
  if (type == "yarn") share = yarn_share(scaling, original_length, base, width);

  Rope rope{.frequencies = {},
            .gain = type == "yarn" ? static_cast<float>(yarn_gain(scaling, factor)) : 1,
            .depends_on_length = type == "dynamic"};
  for (std::int64_t index = 0; index < head_width / 2; ++index) {
    const auto pair = static_cast<double>(index);
    const double frequency =
        1 / std::pow(static_cast<float>(base), static_cast<float>(2 * pair / width));
    rope.frequencies.push_back(
        static_cast<float>(std::lerp(frequency, frequency / factor, share(pair, frequency))));
  }
  return rope;
}

}  // namespace kgprobe
