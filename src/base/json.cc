#include "kgprobe/base/json.h"

#include <fmt/format.h>

#include <cmath>

#include "base/json_line.h"
#include "kgprobe/base/error.h"

namespace kgprobe {

Json read_json_object(const Path& path) {
  const MappedFile file(path);
  std::string problem = "no object";
  try {
    if (Json value = Json::parse(checked_for_depth(file.bytes())); value.is_object()) return value;
  } catch (const Json::exception& error) {
    problem = describe(error);
  }
  throw InputError(fmt::format("{} is not a valid JSON object ({}); mend it or download it again",
                               path.string(), problem));
}

std::string describe(const Json::exception& error) {
  std::string_view message = error.what();
  message.remove_prefix(message.find("] ") + 2);
  return std::string(message.substr(0, message.find("; last read")));
}

std::string dumped(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const Json& item_or_null(const Json& list, std::size_t index) {
  static const Json kNull;
  return list.is_array() && index < list.size() ? list[index] : kNull;
}

const Json& member(const Json& object, std::string_view key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

std::optional<std::size_t> as_count(const Json& value) {
  constexpr double kLargestExact = 0x1p53;
  if (!value.is_number()) return std::nullopt;
  const auto number = value.get<double>();
  if (number < 0 || number > kLargestExact || number != std::floor(number)) return std::nullopt;
  return static_cast<std::size_t>(number);
}

}  // namespace kgprobe
