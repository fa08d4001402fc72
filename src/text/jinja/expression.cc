#include "text/jinja/expression.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

// Parses by recursive descent, with Jinja's precedence, straight into closures.
namespace kgprobe::jinja {
namespace {

using Kind = Token::Kind;
using ArgumentList = std::function<Arguments(Scope&)>;

Expression constant(Json value) {
  return [fixed = std::move(value)](Scope&) { return fixed; };
}

Expression paid_for(Expression inner) {
  return [value = std::move(inner)](Scope& scope) {
    return scope.rendering->budget.pay_for(value(scope));
  };
}

// A filter, a test or a method.
template <typename Function>
Expression calling(Function function, const std::string& name, Expression subject,
                   ArgumentList given) {
  return [=, first = std::move(subject), others = std::move(given)](Scope& scope) {
    const Json value = first(scope);
    const Arguments arguments = others(scope);
    scope.rendering->budget.pay_for_call(value, arguments);
    return Json(function(name, value, arguments));
  };
}

Expression negated(Expression inner) {
  return [operand = std::move(inner)](Scope& scope) { return Json(!is_true(operand(scope))); };
}

Expression operation(const std::string& name, Expression first, Expression second) {
  return [name, left = std::move(first), right = std::move(second)](Scope& scope) {
    return apply_operator(name, left(scope), right(scope));
  };
}

ArgumentList parse_arguments(TokenStream& tokens, std::string_view close) {
  std::vector<std::pair<std::string, Expression>> items;
  while (!tokens.accept(close)) {
    const std::string name = tokens.is_at("=", 1) ? tokens.take_name() : "";
    if (!name.empty()) tokens.take();
    items.emplace_back(name, parse_expression(tokens));
    if (!tokens.is_at(close)) tokens.expect(",");
  }
  return [items](Scope& scope) {
    Arguments arguments;
    for (const auto& [name, item] : items) {
      (name.empty() ? arguments.listed.emplace_back() : arguments.named[name]) = item(scope);
    }
    return arguments;
  };
}

ArgumentList parse_optional_arguments(TokenStream& tokens) {
  if (tokens.accept("(")) return parse_arguments(tokens, ")");
  return [](Scope&) { return Arguments(); };
}

Expression parse_name(TokenStream& tokens) {
  const std::string name = tokens.take_name();
  if (name == "true" || name == "True") return constant(true);
  if (name == "false" || name == "False") return constant(false);
  if (name == "none" || name == "None") return constant(nullptr);
  if (tokens.accept("(")) {
    return [name, arguments = parse_arguments(tokens, ")")](Scope& scope) {
      Scope* const home = scope.home_of(name);
      if (home != nullptr && home->macros.contains(name))
        return Json((*home->macros.at(name))(*home, arguments(scope)));
      return call_function(name, arguments(scope), scope.rendering->today);
    };
  }
  return [name](Scope& scope) {
    const Scope* const home = scope.home_of(name);
    if (home != nullptr && home->variables.contains(name)) return home->variables.at(name);
    // Templates ask whether a function is defined.
    return home != nullptr || is_function(name) ? Json(true) : undefined();
  };
}

Expression parse_map(TokenStream& tokens) {
  std::vector<std::pair<Expression, Expression>> entries;
  while (!tokens.accept("}")) {
    const Expression key = parse_expression(tokens);
    tokens.expect(":");
    entries.emplace_back(key, parse_expression(tokens));
    if (!tokens.is_at("}")) tokens.expect(",");
  }
  return [entries](Scope& scope) {
    Json map = Json::object();
    for (const auto& [key, value] : entries) {
      const Json name = key(scope);
      if (!name.is_string()) throw TemplateError("it has a map whose keys are not texts");
      map[to_text(name)] = value(scope);
    }
    return map;
  };
}

Expression parse_primary(TokenStream& tokens) {
  if (tokens.peek().kind == Kind::kInteger) return constant(Json::parse(tokens.take().text));
  if (tokens.peek().kind == Kind::kString) {
    std::string text;
    while (tokens.peek().kind == Kind::kString) text += tokens.take().text;
    return constant(text);
  }
  if (tokens.accept("[")) {
    return
        [items = parse_arguments(tokens, "]")](Scope& scope) { return Json(items(scope).listed); };
  }
  if (tokens.accept("{")) return parse_map(tokens);
  if (!tokens.accept("(")) return parse_name(tokens);
  Expression first = parse_expression(tokens);
  if (tokens.accept(")")) return first;
  tokens.expect(",");
  return [first, others = parse_arguments(tokens, ")")](Scope& scope) {
    return apply_operator("+", Json::array({first(scope)}), others(scope).listed);
  };
}

Expression parse_subscript(TokenStream& tokens, const Expression& container) {
  std::vector<Expression> parts;
  do {
    parts.push_back(tokens.is_at(":") || tokens.is_at("]") ? constant(nullptr)
                                                           : parse_expression(tokens));
  } while (parts.size() < 3 && tokens.accept(":"));
  tokens.expect("]");
  if (parts.size() == 1)
    return [=](Scope& scope) { return item_of(container(scope), parts[0](scope)); };
  parts.resize(3, constant(nullptr));
  return [=](Scope& scope) {
    return slice_of(container(scope), parts[0](scope), parts[1](scope), parts[2](scope));
  };
}

Expression parse_attribute(TokenStream& tokens, const Expression& object) {
  if (tokens.peek().kind == Kind::kInteger)
    throw TemplateError("it has a number after a full stop, as in 0.5");
  const std::string name = tokens.take_name();
  if (!tokens.accept("(")) return [=](Scope& scope) { return item_of(object(scope), name); };
  return calling(call_method, name, object, parse_arguments(tokens, ")"));
}

Expression parse_operand(TokenStream& tokens) {
  const bool is_negative = tokens.accept("-");
  Expression value = paid_for(parse_primary(tokens));
  while (tokens.is_at("[") || tokens.is_at(".")) {
    value =
        tokens.take().text == "[" ? parse_subscript(tokens, value) : parse_attribute(tokens, value);
  }
  return is_negative ? operation("-", constant(0), value) : value;
}

bool is_at_any(const TokenStream& tokens, std::string_view words) {
  return std::ranges::any_of(split(words, ' '),
                             [&](std::string_view word) { return tokens.is_at(word); });
}

// A test's one argument needs no brackets: `x is equalto 'a'`.
ArgumentList parse_test_arguments(TokenStream& tokens) {
  const bool is_keyword = is_at_any(tokens, "and or else if is in not");
  if ((tokens.peek().kind == Kind::kSymbol && !tokens.is_at("[")) || is_keyword)
    return parse_optional_arguments(tokens);
  return
      [only = parse_operand(tokens)](Scope& scope) { return Arguments{.listed = {only(scope)}}; };
}

Expression parse_filtered(TokenStream& tokens) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): std::function frees it.
  Expression value = parse_operand(tokens);
  while (tokens.is_at("|") || tokens.is_at("is")) {
    const bool is_test = tokens.take().text == "is";
    const bool is_negated = is_test && tokens.accept("not");
    const std::string name = tokens.take_name();
    const ArgumentList arguments =
        is_test ? parse_test_arguments(tokens) : parse_optional_arguments(tokens);
    value = is_test ? calling(apply_test, name, std::move(value), arguments)
                    : calling(apply_filter, name, std::move(value), arguments);
    if (is_negated) value = negated(std::move(value));
  }
  return value;
}

Expression parse_arithmetic(TokenStream& tokens, std::size_t level = 0) {
  constexpr auto kLoosestFirst = std::to_array<std::string_view>({"+ -", "~", "* / // %"});
  if (level == kLoosestFirst.size()) return parse_filtered(tokens);
  Expression value = parse_arithmetic(tokens, level + 1);
  while (is_at_any(tokens, kLoosestFirst[level])) {
    const std::string name = tokens.take().text;
    value = operation(name, std::move(value), parse_arithmetic(tokens, level + 1));
  }
  return value;
}

// A chain such as a < b < c is left to fail as a syntax error.
Expression parse_comparison(TokenStream& tokens) {
  const TokenStream::Nesting nesting(tokens);
  if (tokens.accept("not")) return negated(parse_comparison(tokens));
  Expression left = parse_arithmetic(tokens);
  const bool is_negated = tokens.is_at("in", 1) && tokens.accept("not");
  if (!is_at_any(tokens, "== != < > <= >= in")) return left;
  const std::string name = tokens.take().text;
  const Expression compared = operation(name, left, parse_arithmetic(tokens));
  return is_negated ? negated(compared) : compared;
}

Expression parse_logic(TokenStream& tokens, bool is_or) {
  const auto parse_side = [&] {
    return is_or ? parse_logic(tokens, false) : parse_comparison(tokens);
  };
  Expression value = parse_side();
  while (tokens.accept(is_or ? "or" : "and")) {
    value = [=, right = parse_side()](Scope& scope) {
      Json left = value(scope);
      return is_true(left) == is_or ? left : right(scope);
    };
  }
  return value;
}

}  // namespace

Scope* Scope::home_of(const std::string& name) {
  if (variables.contains(name) || macros.contains(name)) return this;
  return outer == nullptr ? nullptr : outer->home_of(name);
}

Expression parse_unconditional(TokenStream& tokens) { return parse_logic(tokens, true); }

Expression parse_expression(TokenStream& tokens) {
  const TokenStream::Nesting nesting(tokens);
  Expression value = parse_unconditional(tokens);
  if (!tokens.accept("if")) return value;
  const Expression condition = parse_unconditional(tokens);
  const Expression otherwise =
      tokens.accept("else") ? parse_expression(tokens) : constant(undefined());
  return [=](Scope& scope) { return is_true(condition(scope)) ? value(scope) : otherwise(scope); };
}

}  // namespace kgprobe::jinja
