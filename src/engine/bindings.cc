#include "engine/bindings.h"

#include <fmt/format.h>

#include <ctime>
#include <set>

#include "base/log.h"
#include "base/strings.h"
#include "engine/study.h"
#include "kgprobe/base/error.h"
#include "prompt/prompt_template.h"

namespace kgprobe::bind {
namespace {

using Kind = YamlValue::Kind;
using Shape = Setting::Shape;

// `check` throws InputError for text that will not do.
Binding checked_text(std::optional<std::string>& field, std::string hint,
                     std::function<void(const std::string&)> check) {
  auto assign = [&field, check_text = std::move(check)](const GivenValue& given) {
    const std::string written = text_of(given);
    if (!is_valid_utf8(written)) throw InputError("write it as UTF-8 text");
    check_text(written);
    if (contains(written, "\\n") && !contains(written, "\n")) {
      log_warning(
          given.value.where +
          ": \\n is two characters here; for a new line use \"…\" in YAML, or $'…' in bash");
    }
    field = written;
  };
  return {.hint = std::move(hint), .assign = std::move(assign), .show = [&field] {
            return value_or_null(field);
          }};
}

}  // namespace

std::string word_hint(const Texts& words) { return join(words, "|"); }

Binding flag(bool& field) {
  return {.shape = Shape::kSwitch,
          .assign = [&field](const GivenValue& given) { field = truth_of(given); },
          .show = [&field] { return Json(field); }};
}

Binding flag(std::optional<bool>& field) {
  return {.shape = Shape::kSwitch,
          .assign = [&field](const GivenValue& given) { field = truth_of(given); },
          .show = [&field] { return value_or_null(field); }};
}

Binding text(std::string& field, std::string hint) {
  return {.hint = std::move(hint),
          .assign = [&field](const GivenValue& given) { field = text_of(given); },
          .show = [&field] { return field.empty() ? Json() : Json(field); }};
}

Binding count(std::optional<std::size_t>& field, std::size_t most) {
  return {
      .hint = "N",
      .assign = [&field, most](const GivenValue& given) { field = whole_number(given, 1, most); },
      .show = [&field] { return value_or_null(field); }};
}

Binding number(std::uint64_t& field, std::uint64_t least, std::uint64_t most) {
  return {.hint = "N",
          .assign = [&field, least,
                     most](const GivenValue& given) { field = whole_number(given, least, most); },
          .show = [&field] { return Json(field); }};
}

Binding real(double& field, double least, double most) {
  const auto assign = [&field, least, most](const GivenValue& given) {
    const auto value = parse_number(text_of(given));
    if (!value || *value < least || *value > most) {
      throw InputError(fmt::format("\"{}\" will not do; give a number from {} to {}",
                                   text_of(given), least, most));
    }
    field = *value;
  };
  return {.hint = "X", .assign = assign, .show = [&field] { return Json(field); }};
}

Binding names(Texts& field, std::string hint) {
  return {.shape = Shape::kList,
          .hint = std::move(hint),
          .assign = [&field](const GivenValue& given) { field = comma_separated(given); },
          .show = [&field] { return Json(field); }};
}

Binding encoding(std::string& field) {
  Binding binding = text(field, "NAME");
  binding.assign = [&field](const GivenValue& given) {
    field = text_of(given);
    check_encoding(field);
  };
  return binding;
}

Binding key_style(std::optional<KeyStyle>& field) {
  const Texts words(kKeyStyleNames.begin(), kKeyStyleNames.end());
  return {.hint = word_hint(words),
          .assign =
              [&field, words](const GivenValue& given) {
                field = static_cast<KeyStyle>(word_index(given, words));
              },
          .show =
              [&field, words] {
                if (!field) return Json();
                const auto place = static_cast<std::size_t>(*field);
                return *field <= KeyStyle::kFromOne ? Json(place) : Json(words.at(place));
              }};
}

Binding columns(ColumnNames& field) {
  const auto assign = [&field](const GivenValue& given) {
    const Texts fields = {"id",      "question",    "choices",     "answer",   "answers",
                          "context", "paraphrases", "distractors", "passages", "title"};
    field.clear();
    for (const YamlValue& entry :
         entries_of(given, "{question: Frage, choices: [X, Y], answer: Key}")) {
      Texts& names = field[fields[word_index({{.kind = Kind::kText, .text = entry.key}}, fields)]];
      if (entry.key == "answer" && entry.kind == Kind::kList && entry.items.empty()) continue;
      for (const GivenValue& item : items_of({entry})) names.push_back(text_of(item));
    }
  };
  return {.hint = "{FIELD: COLUMN}", .assign = assign, .show = [&field] { return Json(field); }};
}

Binding amount(std::optional<std::size_t>& field, std::size_t most) {
  return {
      .hint = "N",
      .assign = [&field, most](const GivenValue& given) { field = whole_number(given, 0, most); },
      .show = [&field] { return value_or_null(field); }};
}

Binding shard(std::optional<Shard>& field) {
  const auto assign = [&field](const GivenValue& given) {
    const std::string written = text_of(given);
    const auto parts = split(written, '/');
    const auto part = [&](std::size_t place) {
      return as_count(parse_number(parts.at(place)).value_or(-1));
    };
    const std::size_t count = parts.size() == 2 ? part(1).value_or(0) : 0;
    const std::size_t index = part(0).value_or(SIZE_MAX);
    if (count == 0 || index > count)
      throw InputError(fmt::format(
          "\"{}\" will not do; give a shard's number and their count, such as 0/4", written));
    // So that they may be numbered from 0 or from 1.
    field = Shard{index % count, count};
  };
  return {.hint = "I/N", .assign = assign, .show = [&field] {
            return field ? Json(fmt::format("{}/{}", field->index, field->of)) : Json();
          }};
}

Binding options(Texts& field) {
  Binding binding = names(field, "'--OPTION ...'");
  binding.assign = [&field](const GivenValue& given) {
    field.clear();
    for (const GivenValue& item : items_of(given)) field.push_back(text_of(item));
    if (field.size() > 1) return;
    const std::string whole = std::exchange(field, {}).front();
    for (const std::string_view word : split(whole, ' ')) {
      if (!word.empty()) field.emplace_back(word);
    }
  };
  return binding;
}

Binding fraction(std::optional<double>& field) {
  const auto assign = [&field](const GivenValue& given) {
    const double value = parse_number(text_of(given)).value_or(-1);
    if (value < 0 || value >= 1) {
      throw InputError(
          fmt::format("\"{}\" will not do; give a probability below 1, such as 0.05, or 0 for none",
                      text_of(given)));
    }
    field = value == 0 ? std::nullopt : std::optional(value);
  };
  return {.hint = "E", .assign = assign, .show = [&field] { return value_or_null(field); }};
}

Binding word(std::optional<std::string>& field, const Texts& words) {
  return {.hint = word_hint(words),
          .assign =
              [&field, words](const GivenValue& given) {
                field = words[word_index(given, words)];
                if (field == "auto") field.reset();
              },
          .show = [&field] { return value_or_null(field); }};
}

Binding path(std::string& field, std::string hint, IsName is_name) {
  Binding binding = text(field, std::move(hint));
  binding.assign = [&field, is_name](const GivenValue& given) { field = resolved(given, is_name); };
  return binding;
}

Binding paths(Texts& field, std::string hint, IsName is_name) {
  return {.shape = Shape::kList,
          .hint = std::move(hint),
          .assign =
              [&field, is_name](const GivenValue& given) {
                field.clear();
                for (const GivenValue& item : items_of(given))
                  field.push_back(resolved(item, is_name));
              },
          .show = [&field] { return Json(field); }};
}

Binding names_or_paths(Texts& field, std::string hint, IsName is_name) {
  Binding binding = paths(field, std::move(hint), is_name);
  binding.assign = [&field, is_name](const GivenValue& given) {
    field.clear();
    for (std::string& part : comma_separated(given)) {
      field.push_back(
          resolved({{.kind = Kind::kText, .text = std::move(part)}, given.folder}, is_name));
    }
  };
  return binding;
}

Binding wording(std::optional<std::string>& field) {
  return checked_text(field, "TEXT", [](const std::string&) {});
}

Binding turn(std::optional<std::string>& field) {
  return checked_text(field, "TEXT", [](const std::string& markers) {
    if (!contains(markers, "{text}") || markers.find("{text}") != markers.rfind("{text}")) {
      throw InputError("it must hold {text} once, where the message goes");
    }
  });
}

Binding date(std::optional<std::string>& field) {
  return checked_text(field, "YYYY-MM-DD", [](const std::string& written) {
    std::tm parts{};
    if (strptime(written.c_str(), "%Y-%m-%d", &parts) != written.c_str() + written.size()) {
      throw InputError("write a date such as 2026-07-26");
    }
  });
}

Binding prompt_template(std::optional<std::string>& field, bool takes_statement) {
  return checked_text(field, "TEXT", [takes_statement](const std::string& written) {
    check_template(written, takes_statement);
  });
}

Binding named_texts(std::map<std::string, std::string>& field, std::string example,
                    void (*check)(const std::string&, const std::string&)) {
  const auto assign = [&field, form = std::move(example), check](const GivenValue& given) {
    field.clear();
    for (const YamlValue& entry : entries_of(given, form))
      check(entry.key, field[entry.key] = text_of({entry}));
  };
  return {.hint = "{NAME: TEXT}", .assign = assign, .show = [&field] { return Json(field); }};
}

Binding studies(Texts& field) {
  Texts words;
  for (const Study& study : all_studies()) words.push_back(study.name);
  const auto assign = [&field, words](const GivenValue& given) {
    std::set<std::size_t> chosen;
    for (const std::string& part : comma_separated(given))
      chosen.insert(word_index({{.kind = Kind::kText, .text = part}}, words));
    field.clear();
    for (const std::size_t index : chosen) field.push_back(words[index]);
  };
  return {.shape = Shape::kList, .hint = word_hint(words), .assign = assign, .show = [&field] {
            return field.size() == 1 ? Json(field.front()) : Json(field);
          }};
}

}  // namespace kgprobe::bind
