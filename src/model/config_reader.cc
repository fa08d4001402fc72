#include "model/config_reader.h"

#include <fmt/format.h>

#include <map>

#include "kgprobe/base/error.h"

namespace kgprobe {

void ConfigReader::reject(std::string_view key) const {
  const auto renamed = keys_.find(key);
  throw InputError(fmt::format("{}: `{}` is {}, which kgprobe cannot use; mend the config",
                               file_.string(), renamed == keys_.end() ? key : renamed->second,
                               has(key) ? member(json_, key).dump() : "missing"));
}

ConfigReader ConfigReader::section(std::string_view key) const {
  if (has(key) && !member(json_, key).is_object()) reject(key);
  return {has(key) ? member(json_, key) : Json::object(), file_};
}

std::int32_t ConfigReader::integer(std::string_view key, std::int64_t fallback, std::size_t least,
                                   std::size_t most) const {
  const auto value = has(key) ? as_count(member(json_, key)) : fallback;
  if (!value || *value < least || *value > most) reject(key);
  return static_cast<std::int32_t>(*value);
}

double ConfigReader::positive(std::string_view key, double fallback) const {
  const double number = value(key, fallback);
  if (number <= 0) reject(key);
  return number;
}

Activation ConfigReader::activation(std::string_view key, const std::string& fallback) const {
  static const std::map<std::string, Activation> kActivations = {
      {"relu", Activation::kRelu},          {"gelu", Activation::kGelu},
      {"gelu_new", Activation::kGeluTanh},  {"gelu_pytorch_tanh", Activation::kGeluTanh},
      {"gelu_fast", Activation::kGeluTanh}, {"silu", Activation::kSilu},
      {"swish", Activation::kSilu}};
  const auto found = kActivations.find(value(key, fallback));
  if (found == kActivations.end()) reject(key);
  return found->second;
}

}  // namespace kgprobe
