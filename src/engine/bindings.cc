#include "engine/bindings.h"

#include <fmt/format.h>

#include <ctime>

#include "base/lists.h"
#include "base/log.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "prompt/prompt_template.h"

namespace kgprobe::bind {
namespace {

template <typename Field>
Binding whole_between(Field& field, std::uint64_t least, std::uint64_t most) {
  return read_into(field, Shape::kOne, "N",
                   [=](const GivenValue& given) { return whole_number(given, least, most); });
}

// `check` throws InputError for text that will not do.
template <typename Check>
Binding checked_text(std::optional<std::string>& field, const std::string& hint, Check check) {
  return read_into(field, Shape::kOne, hint, [check](const GivenValue& given) {
    std::string written = text_of(given);
    if (!is_valid_utf8(written)) throw InputError("write it as UTF-8 text");
    check(written);
    if (contains(written, "\\n") && !contains(written, "\n")) {
      log_warning(
          given.value.where +
          ": \\n is two characters here; for a new line use \"…\" in YAML, or $'…' in bash");
    }
    return written;
  });
}

}  // namespace

Binding flag(bool& field) { return read_into(field, Shape::kSwitch, "", truth_of); }
Binding flag(std::optional<bool>& field) { return read_into(field, Shape::kSwitch, "", truth_of); }

Binding text(std::string& field, const std::string& hint) {
  return read_into(field, Shape::kOne, hint, text_of);
}

Binding count(std::optional<std::size_t>& field, std::size_t most) {
  return whole_between(field, 1, most);
}

Binding amount(std::optional<std::size_t>& field, std::size_t most) {
  return whole_between(field, 0, most);
}

Binding number(std::uint64_t& field, std::uint64_t least, std::uint64_t most) {
  return whole_between(field, least, most);
}

Binding real(double& field, double least, double most) {
  return read_into(field, Shape::kOne, "X", [=](const GivenValue& given) {
    const auto value = parse_number(text_of(given));
    if (!value || *value < least || *value > most) {
      throw InputError(fmt::format("\"{}\" will not do; give a number from {} to {}",
                                   text_of(given), least, most));
    }
    return *value;
  });
}

Binding names(Texts& field, const std::string& hint) {
  return read_into(field, Shape::kList, hint, comma_separated);
}

Binding encoding(std::string& field) {
  return read_into(field, Shape::kOne, "NAME", [](const GivenValue& given) {
    check_encoding(text_of(given));
    return text_of(given);
  });
}

Binding key_style(std::optional<KeyStyle>& field) {
  const Texts words(kKeyStyleNames.begin(), kKeyStyleNames.end());
  const auto read = [words](const GivenValue& given) {
    return static_cast<KeyStyle>(word_index(text_of(given), words));
  };
  return read_into(field, Shape::kOne, join(words, "|"), read,
                   [words](std::optional<KeyStyle> style) {
                     if (!style) return Json();
                     const auto place = static_cast<std::size_t>(*style);
                     return *style <= KeyStyle::kFromOne ? Json(place) : Json(words.at(place));
                   });
}

Binding columns(ColumnNames& field) {
  return read_into(field, Shape::kOne, "{FIELD: COLUMN}", [](const GivenValue& given) {
    const Texts fields = {"id",       "question", "choices",     "answer",
                          "answers",  "context",  "paraphrases", "distractors",
                          "passages", "title",    "response",    "counter_answers"};
    ColumnNames named;
    for (const YamlValue& entry :
         entries_of(given, "{question: Frage, choices: [X, Y], answer: Key}")) {
      Texts& names = named[fields[word_index(entry.key, fields)]];
      if (entry.key == "answer" && entry.kind == YamlValue::Kind::kList && entry.items.empty())
        continue;
      append(names, texts_of({entry}));
    }
    return named;
  });
}

Binding shard(std::optional<Shard>& field) {
  const auto read = [](const GivenValue& given) {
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
    return Shard{index % count, count};
  };
  return read_into(field, Shape::kOne, "I/N", read, [](std::optional<Shard> one) {
    return one ? Json(fmt::format("{}/{}", one->index, one->of)) : Json();
  });
}

Binding options(Texts& field) {
  return read_into(field, Shape::kList, "'--OPTION ...'", [](const GivenValue& given) {
    Texts words = texts_of(given);
    if (words.size() > 1) return words;
    const std::string whole = std::exchange(words, {}).front();
    for (const std::string_view word : split(whole, ' ')) {
      if (!word.empty()) words.emplace_back(word);
    }
    return words;
  });
}

Binding fraction(std::optional<double>& field) {
  return read_into(field, Shape::kOne, "E", [](const GivenValue& given) {
    const double value = parse_number(text_of(given)).value_or(-1);
    if (value < 0 || value >= 1) {
      throw InputError(
          fmt::format("\"{}\" will not do; give a probability below 1, such as 0.05, or 0 for none",
                      text_of(given)));
    }
    return value == 0 ? std::nullopt : std::optional(value);
  });
}

Binding word(std::optional<std::string>& field, const Texts& words) {
  return read_into(field, Shape::kOne, join(words, "|"), [words](const GivenValue& given) {
    const std::string& chosen = words[word_index(text_of(given), words)];
    return chosen == "auto" ? std::nullopt : std::optional(chosen);
  });
}

Binding path(std::string& field, const std::string& hint, IsName is_name) {
  return read_into(field, Shape::kOne, hint,
                   [is_name](const GivenValue& given) { return resolved(given, is_name); });
}

Binding paths(Texts& field, const std::string& hint, IsName is_name) {
  return read_into(field, Shape::kList, hint, [is_name](const GivenValue& given) {
    return mapped(items_of(given), [&](const GivenValue& item) { return resolved(item, is_name); });
  });
}

Binding names_or_paths(Texts& field, const std::string& hint, IsName is_name) {
  return read_into(field, Shape::kList, hint, [is_name](const GivenValue& given) {
    Texts parts = comma_separated(given);
    for (std::string& part : parts)
      part = resolved({{.kind = YamlValue::Kind::kText, .text = part}, given.folder}, is_name);
    return parts;
  });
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
  return read_into(field, Shape::kOne, "{NAME: TEXT}",
                   [form = std::move(example), check](const GivenValue& given) {
                     std::map<std::string, std::string> texts;
                     for (const YamlValue& entry : entries_of(given, form))
                       check(entry.key, texts[entry.key] = text_of({entry}));
                     return texts;
                   });
}

}  // namespace kgprobe::bind
