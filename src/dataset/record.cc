#include "dataset/record.h"

#include <fmt/format.h>

#include <utility>

#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

const StageField* last_declared = nullptr;

const StageField* stage_field(std::string_view name) {
  const StageField* field = last_declared;
  while (field != nullptr && field->name != name) field = field->declared_before;
  return field;
}

void erase_dependants(Json& fields, std::string_view changed) {
  for (const StageField* field = last_declared; field != nullptr; field = field->declared_before) {
    if (std::ranges::count(split(field->computed_from, ' '), changed) > 0 &&
        fields.erase(field->name) > 0)
      erase_dependants(fields, field->name);
  }
}

void make_room(Json::object_t& object) {
  if (object.size() < object.capacity()) return;
  Json::object_t roomier;
  roomier.reserve(2 * object.size());
  for (auto& [key, value] : object) roomier.emplace_back(key, std::move(value));
  object.swap(roomier);
}

}  // namespace

StageField::StageField(const char* own_name, const char* its_stage, const char* sources) noexcept
    : name(own_name),
      stage(its_stage),
      computed_from(sources),
      declared_before(std::exchange(last_declared, this)) {}

bool is_reserved_field(std::string_view name) {
  return name == "schema" || name == "index" || name == "of" || name == "twins" ||
         name == "shard" || name == "digest" || stage_field(name) != nullptr;
}

void Record::reject(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", origin, problem));
}

void Record::reject_field(std::string_view field, std::string_view expected) const {
  reject(fmt::format("`{}` must be {}", field, expected));
}

const Json& Record::require(std::string_view field) const {
  if (has(field)) return member(fields, field);
  const StageField* const made = stage_field(field);
  if (field == "choices" && has("answers"))
    reject("the question has no choices; run `kgprobe distract` first");
  if (made == nullptr) reject(fmt::format("the field `{}` is missing; add it", field));
  reject(fmt::format("the field `{}` is missing; run `kgprobe {}` first{}", field, made->stage,
                     field == "evidence" ? " (it needs a graph), or write your own evidence" : ""));
}

void Record::set(const std::string& field, Json value) {
  if (fields.contains(field)) erase_dependants(fields, field);
  // An object that outgrows its room copies all that it holds, since its keys are const.
  if (fields.is_object()) make_room(fields.get_ref<Json::object_t&>());
  fields[field] = std::move(value);
}

std::vector<std::string> Record::strings(const Json& value, std::string_view field) const {
  if (!value.is_array() || !std::ranges::all_of(value, &Json::is_string)) {
    reject_field(field, "a list of strings");
  }
  return value;
}

std::optional<std::size_t> Record::answer(std::size_t choice_count) const {
  if (!has("answer")) return std::nullopt;
  const auto index = as_count(fields.at("answer"));
  if (!index || *index >= choice_count) {
    reject(fmt::format("`answer` is {}, but must be null or a choice's index, from 0 to {}",
                       fields.at("answer").dump(), choice_count - 1));
  }
  return index;
}

std::vector<std::string> Record::accepted_answers() const {
  if (has("answers")) return strings(fields.at("answers"), "answers");
  if (!has("choices")) return {};
  const std::vector<std::string> texts = choices();
  if (const auto index = answer(texts.size())) return {texts[*index]};
  return {};
}

Twins Record::twins(std::size_t choice_count) const {
  if (!has("twins")) return {};
  auto groups = get<Twins>("twins");
  for (const auto& group : groups) {
    if (group.empty() || std::ranges::max(group) >= choice_count)
      reject_field("twins", "lists of choice indices");
  }
  return groups;
}

std::string choice_label(std::size_t index) {
  constexpr std::size_t kLetters = 26;
  const std::string prefix = index < kLetters ? "" : choice_label((index / kLetters) - 1);
  return prefix + static_cast<char>('A' + (index % kLetters));
}

}  // namespace kgprobe
