#include "model/decoder/rope.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "kgprobe/base/error.h"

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

// The part of the config that holds the scaling, and in transformers 5 the base too.
ConfigReader scaling_of(const ConfigReader& settings, bool is_sliding) {
  const bool has_old_scaling = !member(settings.json(), "rope_scaling").empty() && !is_sliding;
  const char* const key = has_old_scaling ? "rope_scaling" : "rope_parameters";
  ConfigReader scaling = settings.section(key);
  const bool is_nested = std::ranges::any_of(scaling.json(), &Json::is_object);
  // Only a family with two RoPEs nests them.
  if (!scaling.json().empty() &&
      is_nested != (settings.has("sliding_rope_theta") && !has_old_scaling))
    settings.reject(key);
  return is_nested ? scaling.section(is_sliding ? "sliding_attention" : "full_attention") : scaling;
}

std::string type_of(const ConfigReader& settings, const ConfigReader& scaling) {
  const auto type = scaling.value("rope_type", scaling.value<std::string>("type", "default"));
  if (settings.has("yarn_means_longrope") && (type == "su" || type == "yarn")) return "longrope";
  for (const char* known : {"default", "linear", "dynamic", "llama3", "yarn", "longrope"}) {
    if (type == known) return known;
  }
  throw InputError(
      fmt::format("{}: the RoPE scaling \"{}\" is not supported; use a model with none, linear, "
                  "dynamic, llama3, yarn or longrope",
                  settings.file().string(), type));
}

std::int64_t turned_width(const ConfigReader& settings, const ConfigReader& scaling,
                          std::int64_t head_width) {
  const bool is_in_scaling = scaling.has("partial_rotary_factor");
  const ConfigReader& place = is_in_scaling ? scaling : settings;
  const char* const key = is_in_scaling ? "partial_rotary_factor" : "rotary_share";
  const double share = place.positive(key, 1);
  if (share > 1 || (share < 1 && !settings.has("may_turn_part"))) place.reject(key);
  const auto width = static_cast<std::int64_t>(share * head_width);
  if (width % 2 != 0) place.reject(key);
  return width;
}

// Only the factors for texts up to the original length.
void apply_longrope(const ConfigReader& scaling, double trained_length, double original_length,
                    Rope& rope) {
  const auto factors = scaling.value("short_factor", std::vector<float>());
  if (factors.size() != rope.frequencies.size() ||
      std::ranges::any_of(factors, [](float factor) { return factor <= 0; }))
    scaling.reject("short_factor");
  std::ranges::transform(rope.frequencies, factors, rope.frequencies.begin(), std::divides());
  const double factor = std::max(scaling.positive("factor", trained_length / original_length), 1.0);
  rope.gain = static_cast<float>(scaling.positive(
      "attention_factor", std::sqrt(1 + (std::log(factor) / std::log(original_length)))));
  rope.longest = static_cast<std::size_t>(std::min(original_length, trained_length));
}

}  // namespace

void Rope::write_row(std::int64_t position, std::span<float> row) const {
  const std::size_t half = row.size() / 2;
  std::ranges::fill(row.first(half), 1.0F);
  std::ranges::fill(row.last(half), 0.0F);
  for (std::size_t pair = 0; pair < frequencies.size(); ++pair) {
    const float angle =
        static_cast<float>(position) * frequencies[pair];  // Rounded as in training.
    row[pair] = gain * std::cos(angle);
    row[pair + half] = gain * std::sin(angle);
  }
}

Rope read_rope(const ConfigReader& settings, std::int64_t head_width, bool is_sliding) {
  const ConfigReader scaling = scaling_of(settings, is_sliding);
  const std::string type = type_of(settings, scaling);
  const std::int64_t turned = turned_width(settings, scaling, head_width);
  const auto width = static_cast<double>(turned);
  const double base = scaling.positive(
      "rope_theta", settings.positive(is_sliding ? "sliding_rope_theta" : "rope_theta", 0));
  const bool slows = type == "linear" || type == "llama3" || type == "yarn";
  const double factor = slows ? scaling.positive("factor", 0) : 1;
  const std::int32_t trained_length = settings.integer("trained_length", 0);
  const double original_length = settings.positive(
      "original_length", scaling.positive("original_max_position_embeddings", trained_length));
  SlowedShare share = [](double, double) { return 1.0; };
  if (type == "llama3") share = llama3_share(scaling, original_length);
  if (type == "yarn") share = yarn_share(scaling, original_length, base, width);

  Rope rope;
  for (std::int64_t index = 0; index < turned / 2; ++index) {
    const auto pair = static_cast<double>(index);
    const double frequency =
        1 / std::pow(static_cast<float>(base), static_cast<float>(2 * pair / width));
    rope.frequencies.push_back(
        static_cast<float>(std::lerp(frequency, frequency / factor, share(pair, frequency))));
  }
  if (type == "yarn") rope.gain = static_cast<float>(yarn_gain(scaling, factor));
  if (type == "dynamic") rope.longest = trained_length;
  if (type == "longrope") apply_longrope(scaling, trained_length, original_length, rope);
  return rope;
}

}  // namespace kgprobe
