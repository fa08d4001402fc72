#include "studies/kscope/question.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

// Ids alone would not do, since those of two data sets may both be row numbers.
using QuestionKey = std::pair<std::string, std::string>;

QuestionKey key_of(const Record& record) {
  return {record.id(), std::string(trim(record.question()))};
}

std::map<QuestionKey, Context> read_lent_contexts(const std::string& name, const RecordFile& file) {
  std::map<QuestionKey, Context> lent;
  const RecordStream records = read_records({file});
  while (const auto record = records->next())
    lent.emplace(key_of(*record), choose_contexts(*record, {name}).at(0));
  if (std::ranges::all_of(lent, [](const auto& one) { return !one.second.unusable.empty(); })) {
    throw InputError(fmt::format("no question in {} has the context \"{}\"; mend `contexts_from`",
                                 file.path.string(), name));
  }
  return lent;
}

}  // namespace

RecordStream borrow_context(RecordStream questions, const std::string& name,
                            const RecordFile& file) {
  auto change = [name, path = file.path.string(),
                 lent = read_lent_contexts(name, file)](Record& record) {
    const std::vector<Context> own = read_contexts(record);
    const auto found = lent.find(key_of(record));
    if (found == lent.end()) {
      if (std::ranges::count(own, name, &Context::name) == 0) return;
      record.reject(fmt::format(
          "its context \"{}\" is to come from {}, which has no question with its id and text; name "
          "a file that has it, or give --contexts-from none",
          name, path));
    }
    Json contexts = record["contexts"];
    if (!contexts.is_object()) {
      contexts = Json::object();
      for (const Context& context : own) contexts[context.name] = context.to_json();
    }
    contexts[name] = found->second.to_json();
    // In a pipe, each stage may borrow it again, and must not drop an earlier one's fields.
    if (contexts != record["contexts"]) record.set("contexts", std::move(contexts));
  };
  return transform_records(std::move(questions), std::move(change));
}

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
