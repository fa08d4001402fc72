#include "text/jinja/expression.h"

namespace kgprobe::jinja {
namespace {

constexpr double kLeastWork = 1e6;
constexpr double kWorkPerInputByte = 1000;

// Its values and the bytes of its texts.
double size_of(const Json& value, int depth = 0) {
  if (depth > kMaxNesting) throw TemplateError("it makes a value that is nested too deeply");
  double size = 1;
  if (value.is_string()) {
    size += static_cast<double>(value.get_ref<const std::string&>().size());
  } else if (value.is_array()) {
    for (const Json& item : value) size += size_of(item, depth + 1);
  } else if (value.is_object()) {
    for (const auto& [key, item] : value.get_ref<const Json::object_t&>())
      size += static_cast<double>(key.size()) + size_of(item, depth + 1);
  }
  return size;
}

}  // namespace

Budget::Budget(const Json& variables)
    : left_(kLeastWork + (kWorkPerInputByte * size_of(variables))) {}

Json Budget::pay_for(Json value) {
  spend(size_of(value));
  return value;
}

void Budget::pay_for_call(const Json& value, const Arguments& arguments) {
  double per_item = 1;
  for (const Json& argument : arguments.listed) per_item += size_of(argument);
  spend(size_of(value) * per_item);
}

void Budget::spend(double work) {
  left_ -= work;
  if (left_ < 0) throw TemplateError("it does far more work than a chat template should");
}

}  // namespace kgprobe::jinja
