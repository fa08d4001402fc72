#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kgprobe/base/json.h"

namespace kgprobe {

constexpr std::size_t kRecordSchema = 1;

/// Groups of choices with the same text, as indices.
using Twins = std::vector<std::vector<std::size_t>>;

/// One question and all that the stages have added to it. docs/records.md lists the fields.
///
/// The accessors check what they return, and throw InputError with the record's place in its file.
struct Record {
  Json fields;
  std::string origin;  ///< "dev.jsonl, line 12"

  [[noreturn]] void reject(std::string_view problem) const;
  /// Rejects the record because `field` is not `expected`, such as "a list of numbers".
  [[noreturn]] void reject_field(std::string_view field, std::string_view expected) const;

  /// False for a null, too.
  bool has(std::string_view field) const;
  /// If the field is missing, the error names the stage that makes it.
  const Json& require(std::string_view field) const;
  /// Sets a stage's field and drops those computed from its old value, which would now be wrong.
  void set(const std::string& field, Json value);

  std::string text(std::string_view field) const;
  std::size_t count(std::string_view field) const;
  /// `value`, found at `field`, as a list of strings.
  std::vector<std::string> strings(const Json& value, std::string_view field) const;

  std::string id() const { return text("id"); }
  std::string question() const { return text("question"); }
  std::vector<std::string> choices() const { return strings(require("choices"), "choices"); }
  std::optional<std::size_t> answer(std::size_t choice_count) const;
  /// `answers`, or else the right choice; empty if there is no key.
  std::vector<std::string> accepted_answers() const;
  Twins twins(std::size_t choice_count) const;
};

/// Whether kgprobe itself writes a field of that name.
bool is_reserved_field(std::string_view name);

/// The groups of equal items that have more than one member.
template <typename T>
Twins find_twins(const std::vector<T>& items) {
  Twins groups;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const auto group = std::ranges::find_if(
        groups, [&](const auto& members) { return items[members.front()] == items[i]; });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(i);
  }
  std::erase_if(groups, [](const auto& members) { return members.size() == 1; });
  return groups;
}

/// A, B, …, Z, AA, AB, …
std::string choice_label(std::size_t index);

}  // namespace kgprobe
