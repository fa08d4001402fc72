#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/codec.h"
#include "engine/given_value.h"

// The kinds of value that settings have: how each is parsed, checked and shown.
namespace kgprobe::bind {

using Binding = Setting::Binding;

using Shape = Setting::Shape;

/// Sets the field to what `read` makes of the given value; `show` turns it into JSON again.
template <typename Field>
Binding read_into(Field& field, Shape shape, const std::string& hint, const auto& read,
                  const auto& show) {
  return {.shape = shape,
          .hint = hint,
          .assign = [&field, parse = read](const GivenValue& given) { field = parse(given); },
          .show = [&field, show] { return Json(std::invoke(show, field)); }};
}

/// The same for a field that is shown as it is, but an empty text as null.
template <typename Field>
Binding read_into(Field& field, Shape shape, const std::string& hint, const auto& read) {
  return read_into(field, shape, hint, read, [](const Field& value) {
    if constexpr (std::same_as<Field, std::string>)
      return value.empty() ? Json() : Json(value);
    else if constexpr (IsOptional<Field>)
      return value_or_null(value);
    else
      return Json(value);
  });
}

/// For a setting that shapes a report's numbers, and that the records do not hold.
inline Binding lasting(Binding binding) {
  binding.is_lasting = true;
  return binding;
}

Binding flag(bool& field);
Binding flag(std::optional<bool>& field);
Binding text(std::string& field, const std::string& hint);
Binding count(std::optional<std::size_t>& field, std::size_t most = SIZE_MAX);
Binding number(std::uint64_t& field, std::uint64_t least = 0, std::uint64_t most = SIZE_MAX);
/// From `least` to `most`.
Binding real(double& field, double least, double most);
Binding names(Texts& field, const std::string& hint);
/// Below 1. A 0 unsets the field.
Binding fraction(std::optional<double>& field);
/// One of `words`; or "auto", which unsets the field, if that is among them.
Binding word(std::optional<std::string>& field, const Texts& words);

Binding path(std::string& field, const std::string& hint, IsName is_name = nullptr);
Binding paths(Texts& field, const std::string& hint, IsName is_name);

/// The same, but commas also separate them.
Binding names_or_paths(Texts& field, const std::string& hint, IsName is_name);

Binding models(std::vector<ModelSpec>& field);
/// "none" unsets the field.
Binding model(std::optional<ModelSpec>& field);
Binding encoding(std::string& field);
Binding key_style(std::optional<KeyStyle>& field);
Binding columns(ColumnNames& field);
/// From 0 to `most`.
Binding amount(std::optional<std::size_t>& field, std::size_t most);
Binding shard(std::optional<Shard>& field);
/// A list as it is, or one text split at its spaces.
Binding options(Texts& field);
/// `check` throws InputError for a name and a text that will not do.
Binding named_texts(std::map<std::string, std::string>& field, std::string example,
                    void (*check)(const std::string&, const std::string&));
/// Text that goes into prompts.
Binding wording(std::optional<std::string>& field);
Binding turn(std::optional<std::string>& field);
Binding date(std::optional<std::string>& field);
Binding prompt_template(std::optional<std::string>& field, bool takes_statement);

/// Throws InputError for a label that is empty, too long or not UTF-8.
void check_label(const std::string& name, const std::string& text);
/// Lets each of the binding's items be `{name: NAME, label: LABEL}`. `texts` gets one for each
/// item.
Binding labelled(Binding binding, Texts& texts);
/// The same, into `labels` by name. `check` throws InputError for a name that can have none.
Binding labelled(Binding binding, Labels& labels, void (*check)(const std::string&) = nullptr);

/// `words` name the enumerators, in their order.
template <typename Enum>
Binding enumerator(Enum& field, const Texts& words) {
  return read_into(
      field, Shape::kOne, join(words, "|"),
      [words](const GivenValue& given) {
        return static_cast<Enum>(word_index(text_of(given), words));
      },
      [words](Enum value) { return words.at(static_cast<std::size_t>(value)); });
}

template <typename Enum, std::size_t Count>
Binding enumerator(Enum& field, const std::array<std::string_view, Count>& words) {
  return enumerator(field, Texts(words.begin(), words.end()));
}

}  // namespace kgprobe::bind
