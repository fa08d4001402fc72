#include "analysis/export.h"

#include "analysis/question_digest.h"
#include "base/strings.h"

namespace kgprobe {
namespace {

bool has_only_numbers(const Json& value) {
  return value.is_array() ? std::ranges::all_of(value, has_only_numbers)
                          : value.is_number() || value.is_null();
}

bool is_kept(const Record& record, const KeptField& field) {
  const Json& value = record[field.name];
  const auto has_key = [&](std::string_view key) {
    return key == "#" ? has_only_numbers(value) : value.contains(key);
  };
  return record.fields.contains(field.name) &&
         (field.keys.empty() || std::ranges::any_of(split(field.keys, ' '), has_key));
}

}  // namespace

Json identity_of(const Record& record) {
  Json kept = Json::object();
  const auto copy = [&](std::initializer_list<KeptField> fields) {
    for (const KeptField& field : fields) {
      if (is_kept(record, field)) kept[field.name] = record[field.name];
    }
  };
  copy({{"schema"}, {"dataset"}, {"id"}, {"index"}, {"of"}});
  if (const QuestionDigest digest = digest_of(record); digest.question != 0)
    kept["digest"] = {digest.question, digest.choices};
  copy({{"answer", "#"}, {"twins", "#"}, {"variant"}, {"choice_order", "#"}});
  return kept;
}

void move_fields(Record& record, std::span<const KeptField> fields, Json& kept) {
  for (const KeptField& field : fields) {
    if (is_kept(record, field) && !kept.contains(field.name))
      kept[field.name] = std::move(record.fields[field.name]);
  }
}

void keep_in_each(Json& items, std::span<const std::string_view> keys) {
  if (items.is_primitive()) items = nullptr;  // It could be a text, and a loop would visit it.
  for (Json& item : items) {
    Json kept = Json::object();
    for (const std::string_view key : keys) {
      if (item.contains(key)) kept[key] = std::move(item[key]);
    }
    item = std::move(kept);
  }
}

}  // namespace kgprobe
