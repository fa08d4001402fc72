#include "kgprobe/kscope/question.h"

#include <algorithm>

#include "kgprobe/base/strings.h"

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

std::vector<std::string> read_wordings(const Record& record) {
  std::vector<std::string> wordings = {record.question()};
  if (!record.has("paraphrases")) return wordings;
  for (std::string& wording : record.strings(record.fields.at("paraphrases"), "paraphrases")) {
    if (!trim(wording).empty() && std::ranges::count(wordings, trim(wording), trim) == 0) {
      wordings.push_back(std::move(wording));
    }
  }
  return wordings;
}

std::vector<std::string> accepted_answers(const Record& record) {
  if (record.has("answers")) return record.strings(record.fields.at("answers"), "answers");
  const std::vector<std::string> choices = record.choices();
  if (const auto answer = record.answer(choices.size())) return {choices[*answer]};
  return {};
}

}  // namespace kgprobe
