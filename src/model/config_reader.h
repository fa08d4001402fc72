#pragma once

#include <map>
#include <string>

#include "kgprobe/base/json.h"
#include "model/kernels/activation.h"

namespace kgprobe {

/// Reads a config.json's values. A key that is absent or null takes its fallback, and a value that
/// cannot be used is an InputError.
class ConfigReader {
 public:
  /// What the file calls those of the values that have been renamed.
  using Keys = std::map<std::string, std::string, std::less<>>;

  ConfigReader(Json json, Path file, Keys keys = {})
      : json_(std::move(json)), file_(std::move(file)), keys_(std::move(keys)) {}

  [[noreturn]] void reject(std::string_view key) const;

  const Json& json() const { return json_; }
  const Path& file() const { return file_; }
  bool has(std::string_view key) const { return !member(json_, key).is_null(); }

  /// A nested object, which is empty if it is absent.
  ConfigReader section(std::string_view key) const;
  /// With a fallback below `least`, the key must be there.
  std::int32_t integer(std::string_view key, std::int64_t fallback, std::size_t least = 1,
                       std::size_t most = std::size_t{1} << 24U) const;
  double positive(std::string_view key, double fallback) const;
  Activation activation(std::string_view key, const std::string& fallback) const;

  template <typename T>
  T value(std::string_view key, const T& fallback) const {
    try {
      return has(key) ? member(json_, key).get<T>() : fallback;
    } catch (const Json::exception&) {
      reject(key);
    }
  }

 private:
  Json json_;
  Path file_;
  Keys keys_;
};

}  // namespace kgprobe
