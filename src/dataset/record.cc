#include "dataset/record.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

struct StageField {
  std::string_view name;
  std::string_view stage;
  std::array<std::string_view, 3> computed_from{};
};

// Each field comes after those that it is computed from.
constexpr auto kStageFields = std::to_array<StageField>({
    {.name = "concepts", .stage = "ground"},
    {.name = "grounding", .stage = "ground", .computed_from = {"concepts"}},
    {.name = "evidence", .stage = "extract-paths"},
    {.name = "extraction", .stage = "extract-paths", .computed_from = {"evidence"}},
    {.name = "evidence_total", .stage = "extract-paths", .computed_from = {"evidence"}},
    {.name = "model", .stage = "score"},
    {.name = "base", .stage = "score", .computed_from = {"model"}},
    {.name = "base_check", .stage = "score", .computed_from = {"base"}},
    {.name = "band", .stage = "stratify", .computed_from = {"base"}},
    {.name = "band_edges", .stage = "stratify", .computed_from = {"base"}},
    {.name = "confidence", .stage = "stratify", .computed_from = {"base"}},
    {.name = "ranking", .stage = "stratify", .computed_from = {"base"}},
    {.name = "intervention", .stage = "intervene", .computed_from = {"base", "evidence"}},
    {.name = "statements", .stage = "intervene", .computed_from = {"intervention"}},
    {.name = "conditions", .stage = "intervene", .computed_from = {"intervention"}},
    {.name = "prediction", .stage = "policy", .computed_from = {"intervention"}},
    {.name = "statements_check", .stage = "intervene", .computed_from = {"intervention"}},
    {.name = "paraphrasing", .stage = "paraphrase", .computed_from = {"paraphrases"}},
    {.name = "distraction", .stage = "distract"},
    {.name = "augmentation", .stage = "augment", .computed_from = {"contexts"}},
    {.name = "sampling",
     .stage = "sample",
     .computed_from = {"paraphrases", "distraction", "contexts"}},
    {.name = "samples", .stage = "sample", .computed_from = {"sampling"}},
    {.name = "samples_check", .stage = "sample", .computed_from = {"sampling"}},
    {.name = "status", .stage = "status", .computed_from = {"samples"}},
    {.name = "features", .stage = "features", .computed_from = {"contexts"}},
    {.name = "feature_models", .stage = "features", .computed_from = {"features"}},
});

void erase_dependants(Json& fields, std::string_view changed) {
  for (const StageField& field : kStageFields) {
    if (std::ranges::count(field.computed_from, changed) > 0 && fields.erase(field.name) > 0) {
      erase_dependants(fields, field.name);
    }
  }
}

}  // namespace

bool is_reserved_field(std::string_view name) {
  return name == "schema" || name == "index" || name == "of" || name == "twins" ||
         name == "shard" || name == "digest" ||
         std::ranges::count(kStageFields, name, &StageField::name) > 0;
}

void Record::reject(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", origin, problem));
}

void Record::reject_field(std::string_view field, std::string_view expected) const {
  reject(fmt::format("`{}` must be {}", field, expected));
}

bool Record::has(std::string_view field) const { return !member(fields, field).is_null(); }

const Json& Record::require(std::string_view field) const {
  if (has(field)) return member(fields, field);
  const auto* const made = std::ranges::find(kStageFields, field, &StageField::name);
  if (field == "choices" && has("answers"))
    reject("the question has no choices; run `kgprobe distract` first");
  if (made == kStageFields.end()) reject(fmt::format("the field `{}` is missing; add it", field));
  reject(fmt::format("the field `{}` is missing; run `kgprobe {}` first{}", field, made->stage,
                     field == "evidence" ? " (it needs a graph), or write your own evidence" : ""));
}

void Record::set(const std::string& field, Json value) {
  if (fields.contains(field)) erase_dependants(fields, field);
  fields[field] = std::move(value);
}

std::string Record::text(std::string_view field) const {
  const Json& value = require(field);
  if (!value.is_string()) reject_field(field, "a string");
  return value;
}

std::size_t Record::count(std::string_view field) const {
  const auto value = as_count(require(field));
  if (!value) reject_field(field, "a whole number from 0 up");
  return *value;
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
  const std::vector<std::string> texts = choices();
  if (const auto index = answer(texts.size())) return {texts[*index]};
  return {};
}

Twins Record::twins(std::size_t choice_count) const {
  if (!has("twins")) return {};
  const auto is_choice = [&](const Json& index) {
    return as_count(index).value_or(choice_count) < choice_count;
  };
  const auto is_group = [&](const Json& group) {
    return group.is_array() && !group.empty() && std::ranges::all_of(group, is_choice);
  };
  const Json& groups = fields.at("twins");
  if (!groups.is_array() || !std::ranges::all_of(groups, is_group)) {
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
