#pragma once

#include <map>
#include <memory>

#include "base/codec.h"

namespace kgprobe {

constexpr std::size_t kRecordSchema = 1;

/// Groups of choices with the same text, as indices.
using Twins = std::vector<std::vector<std::size_t>>;

/// A field that a stage writes. Declaring one reserves its name, and has it dropped when one that
/// it is computed from is set anew. It must last as long as the program.
struct StageField {
  /// `sources` are fields' names, with spaces between.
  StageField(const char* own_name, const char* its_stage, const char* sources = "") noexcept;
  StageField(const StageField&) = delete;
  StageField& operator=(const StageField&) = delete;

  const char* name;
  const char* stage;
  const char* computed_from;
  const StageField* declared_before;
};

/// One of Json holds settings: any keys, which are only compared and shown.
template <typename T>
struct Field : StageField {
  using StageField::StageField;
};

/// What a run's manifest says of its records, and they do not.
struct Provenance {
  std::string model_label{};
  std::string graph{};                          ///< Its name, or its file's without the folder.
  std::map<std::string, std::string> labels{};  ///< By the name that each stands for.
};

/// One question and all that the stages have added to it. docs/records.md lists the fields.
///
/// The accessors check what they return, and throw InputError with the record's place in its file.
struct Record {
  Json fields;
  std::string origin;                              ///< "dev.jsonl, line 12"
  std::shared_ptr<const Provenance> provenance{};  ///< May be null.

  [[noreturn]] void reject(std::string_view problem) const;
  /// Rejects the record because `field` is not `expected`, such as "a list of numbers".
  [[noreturn]] void reject_field(std::string_view field, std::string_view expected) const;

  /// Null if it is missing.
  const Json& operator[](std::string_view field) const { return member(fields, field); }
  const Json& operator[](const StageField& field) const { return (*this)[field.name]; }
  /// False for a null, too.
  bool has(const auto& field) const { return !(*this)[field].is_null(); }
  /// If the field is missing, the error names the stage that makes it.
  const Json& require(std::string_view field) const;
  /// Sets a stage's field and drops those computed from its old value, which would now be wrong.
  void set(const std::string& field, Json value);

  template <typename T>
  void set(const Field<T>& field, std::type_identity_t<T> value) {
    set(field.name, encode(value));
  }
  template <typename T>
  T get(std::string_view field) const {
    try {
      return decode<T>(require(field));
    } catch (const WrongForm& wrong) {
      reject_field(std::string(field) + wrong.path, wrong.expected);
    }
  }
  template <typename T>
  T get(const Field<T>& field) const {
    return get<T>(field.name);
  }
  /// Empty if it is missing or of another form, since a user's own field may have that name.
  template <typename T>
  T get_if_ours(const Field<T>& field) const {
    return decode_or_empty<T>((*this)[field]);
  }

  std::string text(std::string_view field) const { return get<std::string>(field); }
  std::size_t count(std::string_view field) const { return get<std::size_t>(field); }
  /// `value`, found at `field`, as a list of strings.
  std::vector<std::string> strings(const Json& value, std::string_view field) const;

  std::string id() const { return text("id"); }
  /// Empty for an original.
  std::string variant() const { return has("variant") ? text("variant") : ""; }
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

/// A string without its quotes, and any other value as JSON.
inline std::string as_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

/// A, B, …, Z, AA, AB, …
std::string choice_label(std::size_t index);

}  // namespace kgprobe
