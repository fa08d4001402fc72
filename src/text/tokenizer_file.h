#pragma once

#include <fmt/format.h>

#include <stdexcept>

#include "kgprobe/base/error.h"
#include "kgprobe/base/json.h"

namespace kgprobe {

/// Returns what `read` does. If that throws std::invalid_argument or meets unexpected JSON, the
/// file is refused as not being `kind`.
template <typename Read>
auto read_tokenizer_file(const Path& file, std::string_view kind, std::string_view remedy,
                         const Read& read) {
  std::string problem;
  try {
    return read();
  } catch (const std::invalid_argument& error) {
    problem = error.what();
  } catch (const Json::exception& error) {
    problem = describe(error);
  }
  throw InputError(fmt::format("{} is not {} that kgprobe can reproduce ({}); {}", file.string(),
                               kind, problem, remedy));
}

}  // namespace kgprobe
