#include "studies/kscope/question.h"

#include <algorithm>

#include "base/strings.h"

namespace kgprobe {

std::vector<Context> choose_contexts(const Record& record, const std::vector<std::string>& names) {
  std::vector<Context> all = read_contexts(record);
  if (names.empty()) return all;
  std::vector<Context> chosen;
  for (const std::string& name : names) {
    if (name == kNoContext) continue;
    const auto found = std::ranges::find(all, name, &Context::name);
    chosen.push_back(found != all.end()
                         ? *found
                         : Context{.name = name, .unusable = "the question has no such context"});
  }
  return chosen;
}

Json contexts_by_name(const Record& record) {
  const Json& contexts = record["contexts"];
  if (contexts.is_object()) return contexts;
  if (contexts.is_null() && !record.has("context")) return Json::object();
  return {{"gold", read_contexts(record).at(0).text}};
}

}  // namespace kgprobe
