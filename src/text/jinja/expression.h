#pragma once

#include <functional>
#include <map>
#include <string>

#include "text/jinja/lexer.h"
#include "text/jinja/values.h"

namespace kgprobe::jinja {

/// Limits the work of one rendering. A template comes with a downloaded model, and a few loops
/// could otherwise take hours, or all the memory. Its functions throw TemplateError at the limit.
class Budget {
 public:
  /// In proportion to the input, and hundreds of times what a real template needs.
  explicit Budget(const Json& variables);

  /// Pays for a value that was just computed, and passes it on.
  Json pay_for(Json value);
  /// Pays ahead for a filter or a method, which may use its arguments once for each item.
  void pay_for_call(const Json& value, const Arguments& arguments);

 private:
  void spend(double work);

  double left_;
};

struct Rendering {
  std::string today;  ///< YYYY-MM-DD
  Budget budget;
  int open_calls = 0;  ///< Of macros.
};

struct Scope;

/// Takes the scope that it was defined in, and returns what it printed.
using Macro = std::function<std::string(Scope& home, const Arguments&)>;

/// Variables and macros. Each pass of a loop, and each call of a macro, has its own, inside those
/// around it.
struct Scope {
  Rendering* rendering = nullptr;
  Scope* outer = nullptr;
  std::map<std::string, Json> variables{};
  std::map<std::string, const Macro*> macros{};
  bool holds_arguments = false;  ///< They are copies, where Jinja's are references.

  Scope inner() { return {.rendering = rendering, .outer = this}; }
  /// The nearest that has a variable or a macro of that name, or null.
  Scope* home_of(const std::string& name);
};

using Expression = std::function<Json(Scope&)>;

Expression parse_expression(TokenStream& tokens);
/// Stops at an `if`, which in a `for` or an `if` tag is not the expression's.
Expression parse_unconditional(TokenStream& tokens);

}  // namespace kgprobe::jinja
