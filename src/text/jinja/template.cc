#include "text/jinja/template.h"

#include "text/jinja/expression.h"

namespace kgprobe::jinja {
namespace {

constexpr int kMaxOpenCalls = 16;

enum class Flow { kOn, kBreak, kContinue };

using Block = std::function<Flow(Scope&, std::string& out)>;

Block parse_block(TokenStream& tokens);

// Reads the rest of an opening tag, the body, and the start of the tag that ends it.
Block parse_body(TokenStream& tokens) {
  tokens.expect("%}");
  Block body = parse_block(tokens);
  tokens.expect("{%");
  return body;
}

Block parse_if(TokenStream& tokens) {
  std::vector<std::pair<Expression, Block>> branches;
  do {
    const Expression condition = parse_unconditional(tokens);
    branches.emplace_back(condition, parse_body(tokens));
  } while (tokens.accept("elif"));
  if (tokens.accept("else"))
    branches.emplace_back([](Scope&) { return Json(true); }, parse_body(tokens));
  tokens.expect("endif");
  return [branches](Scope& scope, std::string& out) {
    for (const auto& [condition, body] : branches) {
      if (is_true(condition(scope))) return body(scope, out);
    }
    return Flow::kOn;
  };
}

// Key by key, since a braced list builds each pair as an array first.
Json loop_state(const Json& items, std::size_t index) {
  Json loop = Json::object();
  loop.get_ref<Json::object_t&>().reserve(9);
  loop["index0"] = index;
  loop["index"] = index + 1;
  loop["revindex0"] = items.size() - index - 1;
  loop["revindex"] = items.size() - index;
  loop["first"] = index == 0;
  loop["last"] = index + 1 == items.size();
  loop["length"] = items.size();
  if (index > 0) loop["previtem"] = items[index - 1];
  if (index + 1 < items.size()) loop["nextitem"] = items[index + 1];
  return loop;
}

Scope scope_of_item(Scope& outer, const std::vector<std::string>& names, const Json& item) {
  Scope scope = outer.inner();
  for (std::size_t i = 0; i < names.size(); ++i)
    scope.variables[names[i]] = names.size() == 1 ? item : item.at(i);
  return scope;
}

Block parse_for(TokenStream& tokens) {
  std::vector<std::string> names = {tokens.take_name()};
  while (tokens.accept(",")) names.push_back(tokens.take_name());
  tokens.expect("in");
  const Expression source = parse_unconditional(tokens);
  const Expression filter = tokens.accept("if") ? parse_expression(tokens) : nullptr;
  const Block body = parse_body(tokens);
  tokens.expect("endfor");
  return [=](Scope& outer, std::string& out) {
    Json items = Json::array();
    for (const Json& item : to_list(source(outer))) {
      Scope scope = scope_of_item(outer, names, item);
      if (!filter || is_true(filter(scope))) items.push_back(item);
    }
    for (std::size_t i = 0; i < items.size(); ++i) {
      Scope scope = scope_of_item(outer, names, items[i]);
      scope.variables["loop"] = loop_state(items, i);
      if (body(scope, out) == Flow::kBreak) break;
    }
    return Flow::kOn;
  };
}

std::string printed_by(const Block& body, Scope& outer) {
  Scope scope = outer.inner();
  std::string out;
  if (body(scope, out) != Flow::kOn)
    throw TemplateError("it leaves a loop from a macro or a `set`");
  return out;
}

Expression parse_set_value(TokenStream& tokens) {
  if (tokens.accept("=")) return parse_expression(tokens);
  const Block body = parse_body(tokens);
  tokens.expect("endset");
  return [body](Scope& scope) { return Json(printed_by(body, scope)); };
}

Block parse_set(TokenStream& tokens) {
  const std::string name = tokens.take_name();
  const std::string field = tokens.accept(".") ? tokens.take_name() : "";
  return [=, expression = parse_set_value(tokens)](Scope& scope, std::string&) {
    Json value = expression(scope);
    Scope* const home = field.empty() ? &scope : scope.home_of(name);
    if (home == nullptr) throw TemplateError("it sets a field of an undefined value");
    if (home->holds_arguments) throw TemplateError("a macro changes its argument");
    Json& variable = home->variables[name];
    (field.empty() ? variable : variable[field]) = std::move(value);
    return Flow::kOn;
  };
}

struct Parameter {
  std::string name;
  Expression fallback;  // May be null.
};

Scope scope_of_call(Scope& home, const std::vector<Parameter>& parameters, Arguments given) {
  Scope scope = home.inner();
  scope.holds_arguments = true;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const auto& [name, fallback] = parameters[i];
    Json value = undefined();
    if (i < given.listed.size()) {
      value = std::move(given.listed[i]);
    } else if (auto named = given.named.extract(name)) {
      value = std::move(named.mapped());
    } else if (fallback) {
      value = fallback(scope);
    }
    scope.variables[name] = std::move(value);
  }
  if (given.listed.size() > parameters.size() || !given.named.empty())
    throw TemplateError("a macro is given an argument that it does not name");
  return scope;
}

Block parse_macro(TokenStream& tokens) {
  const std::string name = tokens.take_name();
  std::vector<Parameter> parameters;
  for (tokens.expect("("); !tokens.accept(")");) {
    parameters.push_back(
        {tokens.take_name(), tokens.accept("=") ? parse_expression(tokens) : nullptr});
    if (!tokens.is_at(")")) tokens.expect(",");
  }
  const Block body = parse_body(tokens);
  tokens.expect("endmacro");
  const Macro macro = [parameters, body](Scope& home, const Arguments& given) {
    if (++home.rendering->open_calls > kMaxOpenCalls)
      throw TemplateError("its macros call each other too deeply");
    Scope arguments = scope_of_call(home, parameters, given);
    std::string text = printed_by(body, arguments);
    --home.rendering->open_calls;
    return text;
  };
  return [name, macro](Scope& scope, std::string&) {
    scope.macros[name] = &macro;
    return Flow::kOn;
  };
}

Block parse_tag(TokenStream& tokens) {
  if (tokens.accept("if")) return parse_if(tokens);
  if (tokens.accept("for")) return parse_for(tokens);
  if (tokens.accept("set")) return parse_set(tokens);
  if (tokens.accept("macro")) return parse_macro(tokens);
  if (tokens.accept("break")) return [](Scope&, std::string&) { return Flow::kBreak; };
  if (tokens.accept("continue")) return [](Scope&, std::string&) { return Flow::kContinue; };
  tokens.expect("generation");  // transformers' mark for the model's own words.
  const Block body = parse_body(tokens);
  tokens.expect("endgeneration");
  return [body](Scope& outer, std::string& out) {
    Scope scope = outer.inner();
    return body(scope, out);
  };
}

Block printing(Expression expression) {
  return [value = std::move(expression)](Scope& scope, std::string& out) {
    out += to_text(scope.rendering->budget.pay_for(value(scope)));
    return Flow::kOn;
  };
}

bool is_at_end_of_block(const TokenStream& tokens) {
  return tokens.peek().kind == Token::Kind::kEnd ||
         (tokens.is_at("{%") && (tokens.peek(1).text.starts_with("end") ||
                                 tokens.is_at("elif", 1) || tokens.is_at("else", 1)));
}

Block parse_block(TokenStream& tokens) {
  const TokenStream::Nesting nesting(tokens);
  std::vector<Block> parts;
  while (!is_at_end_of_block(tokens)) {
    if (tokens.accept("{{")) {
      parts.push_back(printing(parse_expression(tokens)));
      tokens.expect("}}");
    } else if (tokens.accept("{%")) {
      parts.push_back(parse_tag(tokens));
      tokens.expect("%}");
    } else {
      parts.push_back(printing([text = tokens.take().text](Scope&) { return Json(text); }));
    }
  }
  return [parts](Scope& scope, std::string& out) {
    for (const Block& part : parts) {
      if (const Flow flow = part(scope, out); flow != Flow::kOn) return flow;
    }
    return Flow::kOn;
  };
}

// The JSON library's complaints about a value's type are the template's errors too.
template <typename Action>
auto guarded(const Action& action) {
  try {
    return action();
  } catch (const Json::exception& error) {
    throw TemplateError(describe(error));
  }
}

}  // namespace

Template compile(std::string_view source) {
  TokenStream tokens(source);
  const Block body = guarded([&] { return parse_block(tokens); });
  if (tokens.accept("{%")) tokens.reject_next();
  return [body](const Json& variables, const std::string& today) {
    Rendering rendering{today, Budget(variables)};
    Scope scope{.rendering = &rendering, .variables = variables};
    std::string out;
    guarded([&] { return body(scope, out); });
    return out;
  };
}

}  // namespace kgprobe::jinja
