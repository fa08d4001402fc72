#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "studies/kscope/question.h"
#include "studies/kscope/stages.h"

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

}  // namespace kgprobe
