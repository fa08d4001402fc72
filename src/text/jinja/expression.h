#pragma once

#include <functional>
#include <map>
#include <string>

#include "text/jinja/budget.h"
#include "text/jinja/lexer.h"
#include "text/jinja/values.h"

namespace kgprobe::jinja {

struct Rendering {
  std::string today;  ///< YYYY-MM-DD
  Budget budget;
};

/// Variables. Each pass of a loop has its own, inside those around it.
struct Scope {
  Rendering* rendering = nullptr;
  Scope* outer = nullptr;
  std::map<std::string, Json> variables{};

  Scope inner() { return {.rendering = rendering, .outer = this}; }
  /// Null if there is none of that name.
  Json* find(const std::string& name);
};

using Expression = std::function<Json(Scope&)>;

Expression parse_expression(TokenStream& tokens);
/// Stops at an `if`, which in a `for` or an `if` tag is not the expression's.
Expression parse_unconditional(TokenStream& tokens);

}  // namespace kgprobe::jinja
