#pragma once

#include <functional>
#include <string>

#include "kgprobe/base/json.h"
#include "text/jinja/lexer.h"

namespace kgprobe::jinja {

/// Renders with the given variables, on the given day (YYYY-MM-DD).
using Template = std::function<std::string(const Json& variables, const std::string& today)>;

/// The part of Jinja that chat templates use: `if`, `for`, `set`, `macro`, expressions, and the
/// common filters, tests and methods. Anything else throws TemplateError, here or when it is
/// reached.
Template compile(std::string_view source);

}  // namespace kgprobe::jinja
