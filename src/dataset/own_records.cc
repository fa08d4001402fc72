#include "dataset/own_records.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "dataset/choices.h"

namespace kgprobe {
namespace {

bool has_results(const Record& record) {
  const auto is_by_context = [&](const char* field, const char* part) {
    const Json& value = record[field];
    return value.is_object() && std::ranges::any_of(value, [&](const Json& one) {
             return one.contains(part) || one.contains("unmeasured");
           });
  };
  const Json& base = record["base"];
  return base.contains("logprobs") || base.contains("probs") || base.contains("unmeasured") ||
         is_by_context("samples", "counts") || is_by_context("status", "status") ||
         is_by_context("replies", "says") || is_by_context("attribution", "sources");
}

}  // namespace

bool is_numbered(const Record& record) {
  return record["index"].is_number() && record["of"].is_number();
}

bool is_own_record(const Record& record) {
  if (is_numbered(record) || has_results(record)) return true;
  if (!record["schema"].is_number()) return false;
  return record.count("schema") > kRecordSchema || record.fields.contains("twins") ||
         record.has("answers");
}

void check_own_record(Record& record) {
  if (record.has("schema") && record.count("schema") > kRecordSchema) {
    record.reject(fmt::format("the record has schema {}, and this kgprobe reads {}; upgrade it",
                              record.count("schema"), kRecordSchema));
  }
  if (!has_results(record)) {
    if (trim(record.question()).empty())
      record.reject("`question` is empty; fill it or remove the line");
    if (!record.has("choices") && record.has("answers") && record.accepted_answers().empty())
      record.reject("the question has neither choices nor an accepted answer; add some");
  }
  if (!record.has("choices")) return;
  const std::vector<std::string> choices = record.choices();
  check_choices(record, choices);
  record.fields["answer"] = value_or_null(record.answer(choices.size()));
  record.fields["twins"] = find_twins(choices);
}

}  // namespace kgprobe
