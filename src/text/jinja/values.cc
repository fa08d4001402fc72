#include "text/jinja/values.h"

#include <algorithm>

#include "base/strings.h"
#include "text/jinja/lexer.h"

namespace kgprobe::jinja {
namespace {

bool is_whole(const Json& value) { return value.is_number_integer() || value.is_boolean(); }

bool are_equal(const Json& left, const Json& right) {
  if (is_undefined(left) || is_undefined(right)) return is_undefined(left) && is_undefined(right);
  return is_whole(left) && is_whole(right) ? to_integer(left) == to_integer(right) : left == right;
}

bool holds(const Json& container, const Json& wanted) {
  if (container.is_string()) return contains(to_text(container), wanted.get<std::string>());
  return std::ranges::any_of(to_list(container),
                             [&](const Json& item) { return are_equal(item, wanted); });
}

Json arithmetic(const std::string& name, std::int64_t left, std::int64_t right) {
  if (name == "+") return left + right;
  if (name == "-") return left - right;
  if (name == "*") return left * right;
  if (name == "<") return left < right;
  if (name == ">") return left > right;
  if (name == "<=") return left <= right;
  if (name == ">=") return left >= right;
  if (name == "/" || right == 0) throw TemplateError("its division is not supported");
  const std::int64_t remainder = ((left % right) + right) % right;
  return name == "%" ? remainder : (left - remainder) / right;
}

}  // namespace

Json undefined() { return Json::value_t::discarded; }
bool is_undefined(const Json& value) { return value.is_discarded(); }

bool is_true(const Json& value) {
  if (is_whole(value)) return to_integer(value) != 0;
  if (value.is_string()) return !to_text(value).empty();
  return !is_undefined(value) && !value.empty();
}

std::string to_text(const Json& value) {
  if (value.is_string()) return value;
  if (is_undefined(value)) return "";
  if (value.is_null()) return "None";
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  if (value.is_number_integer()) return value.dump();
  throw TemplateError("it prints a list or a map");
}

std::int64_t to_integer(const Json& value) {
  if (!is_whole(value)) throw TemplateError("it computes with what is not a whole number");
  if (value.is_boolean()) return static_cast<std::int64_t>(value.get<bool>());
  // So that no sum or product of two overflows.
  if (std::abs(value.get<double>()) > INT32_MAX) throw TemplateError("a number is too large");
  return value.get<std::int64_t>();
}

Json to_list(const Json& value) {
  if (value.is_array()) return value;
  Json items = Json::array();
  if (value.is_object()) {
    for (const auto& entry : value.items()) items.push_back(entry.key());
  } else if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
      next_character(text, end);
      items.push_back(text.substr(start, end - start));
    }
  } else if (!is_undefined(value)) {
    throw TemplateError("it loops over what is not a list");
  }
  return items;
}

Json apply_operator(const std::string& name, const Json& left, const Json& right) {
  if (name == "==") return are_equal(left, right);
  if (name == "!=") return !are_equal(left, right);
  if (name == "in") return holds(right, left);
  if (name == "~" || (name == "+" && left.is_string() && right.is_string()))
    return to_text(left) + to_text(right);
  if (name == "+" && left.is_array() && right.is_array()) {
    Json both = left;
    both.insert(both.end(), right.begin(), right.end());
    return both;
  }
  return arithmetic(name, to_integer(left), to_integer(right));
}

Json item_of(const Json& container, const Json& key) {
  if (is_undefined(container)) throw TemplateError("it reads a part of an undefined value");
  if (key.is_string())
    return container.contains(to_text(key)) ? container.at(to_text(key)) : undefined();
  if (!container.is_array() && !container.is_string()) return undefined();
  const Json items = to_list(container);
  const std::int64_t index = to_integer(key) + (to_integer(key) < 0 ? std::ssize(items) : 0);
  return index >= 0 && index < std::ssize(items) ? items[index] : undefined();
}

Json slice_of(const Json& sequence, const Json& start, const Json& stop, const Json& step) {
  const std::int64_t stride = step.is_null() ? 1 : to_integer(step);
  if (stride == 0 || (!sequence.is_array() && !sequence.is_string()))
    throw TemplateError("a slice is wrong");
  const Json items = to_list(sequence);
  const std::int64_t lowest = stride > 0 ? 0 : -1;
  const std::int64_t highest = std::ssize(items) + lowest;
  const auto bound = [&](const Json& given, bool defaults_low) {
    if (given.is_null()) return defaults_low ? lowest : highest;
    return std::clamp(to_integer(given) + (to_integer(given) < 0 ? std::ssize(items) : 0), lowest,
                      highest);
  };
  Json kept = Json::array();
  const std::int64_t end = bound(stop, stride < 0);
  for (std::int64_t i = bound(start, stride > 0); stride > 0 ? i < end : i > end; i += stride) {
    kept.push_back(items[i]);
  }
  return sequence.is_string() ? Json(join(kept, "")) : kept;
}

}  // namespace kgprobe::jinja
