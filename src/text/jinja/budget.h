#pragma once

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

}  // namespace kgprobe::jinja
