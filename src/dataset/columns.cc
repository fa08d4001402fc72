#include "dataset/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/strings.h"

namespace kgprobe {
namespace {

using Suffix = std::string (*)(std::size_t);

std::string from_a(std::size_t index) { return ascii_lower(choice_label(index)); }
std::string from_0(std::size_t index) { return std::to_string(index); }
std::string from_1(std::size_t index) { return std::to_string(index + 1); }
constexpr std::array<Suffix, 3> kSuffixes = {from_a, from_0, from_1};

std::vector<std::string_view> words_in(std::string_view list) {
  return list.empty() ? std::vector<std::string_view>() : split(list, ' ');
}

// The columns that no field has taken yet.
class FreeColumns {
 public:
  explicit FreeColumns(const Names& names) {
    for (const std::string& name : names) {
      // Of "Question" and "question", the second is kgprobe's own.
      const auto entry = free_.emplace(squeezed(name), name).first;
      if (entry->first == name) entry->second = name;
    }
  }

  bool has_all(std::string_view list) const {
    return std::ranges::all_of(words_in(list), [&](auto word) { return free_.contains(word); });
  }

  Names take(std::string_view list, std::size_t most = SIZE_MAX) {
    Names taken;
    for (const std::string_view word : words_in(list)) {
      const auto entry = free_.find(word);
      if (entry != free_.end() && taken.size() < most)
        taken.push_back(free_.extract(entry).mapped());
    }
    return taken;
  }

  std::string take_one(std::string_view list) { return join(take(list, 1), ""); }

  // The columns that have one of the stems and a rising suffix, if there are `least` of them.
  Names take_series(const std::vector<std::string_view>& stems, std::size_t least,
                    std::string& problem) {
    for (const std::string_view stem : stems) {
      for (const Suffix suffix : kSuffixes) {
        Names words;
        while (free_.contains(std::string(stem) + suffix(words.size())))
          words.push_back(std::string(stem) + suffix(words.size()));
        if (words.empty() || (stem.empty() && words.size() < least)) continue;
        if (const auto* stray = find_stray(stem, suffix, words.size(), stems)) {
          problem = fmt::format(
              "the column \"{}\" looks like a choice, but does not follow \"{}\"; rename it, or "
              "name the choices with `columns`",
              *stray, free_.at(words.back()));
        }
        if (words.size() >= least) return take(join(words, " "));
      }
    }
    return {};
  }

 private:
  // One that would go on with the series, but for a gap or another spelling.
  const std::string* find_stray(std::string_view stem, Suffix suffix, std::size_t length,
                                const std::vector<std::string_view>& stems) const {
    const std::string next = suffix(length);
    for (const auto& [word, name] : free_) {
      if (word == std::string(stem) + suffix(length + 1)) return &name;
      if (!word.ends_with(next)) continue;
      const std::string_view own = std::string_view(word).substr(0, word.size() - next.size());
      const bool is_misspelt = stem.size() > 4 && own.size() < 2 * stem.size() &&
                               edit_distance(own, stem) <= 2 && name.size() > word.size();
      if (is_misspelt || (stem.size() > 2 && edit_distance(own.substr(0, 40), stem) == 1) ||
          std::ranges::count(stems, own) > 0) {
        return &name;
      }
    }
    return nullptr;
  }

  std::map<std::string, std::string, std::less<>> free_;
};

// As the row spells them.
ColumnNames match_given(const Names& names, const RowLayout& layout, std::string& problem) {
  ColumnNames given = layout.columns;
  for (std::string& wanted : given | std::views::values | std::views::join) {
    auto found = std::ranges::find(names, wanted);
    if (found == names.end()) found = std::ranges::find(names, lower(wanted), lower);
    if (found != names.end()) {
      wanted = *found;
    } else if (layout.is_borrowed) {
      return {};
    } else {
      problem = fmt::format("`columns` names \"{}\", and the row has only {}; correct the name",
                            wanted, join(names, ", "));
      wanted.clear();
    }
  }
  return given;
}

Names take_choices(FreeColumns& free, const KnownLayout& known, std::string& problem) {
  if (!known.choices.empty()) return free.take(known.choices);
  if (free.has_all("choices")) return free.take("choices");
  std::vector<std::string_view> stems = words_in(kUsualNames.choice_stems);
  stems.emplace_back();
  Names series = free.take_series(stems, 2, problem);
  return series.empty() ? free.take(kUsualNames.choice_list, 1) : series;
}

Names take_wrong(FreeColumns& free, const KnownLayout& known, std::string& problem) {
  if (!known.wrong.empty()) return free.take(known.wrong);
  Names series = free.take_series(words_in(kUsualNames.wrong_stems), 1, problem);
  return series.empty() ? free.take(kUsualNames.wrong_list) : series;
}

std::optional<KeyStyle> usual_keys(const Columns& columns, const KnownLayout& known) {
  if (known.keys) return known.keys;
  if (columns.choices.size() < 2) return std::nullopt;
  // Columns such as "option 1" say how they are counted.
  if (columns.choices[0].ends_with('0')) return KeyStyle::kFromZero;
  return columns.choices[0].ends_with('1') ? std::optional(KeyStyle::kFromOne) : std::nullopt;
}

void find_contexts(Columns& columns, FreeColumns& free, const KnownLayout& known, Names named) {
  for (const std::string_view pair : words_in(known.contexts)) {
    const auto parts = split(pair, '=');
    if (std::string column = free.take_one(parts[1]); !column.empty())
      columns.contexts.emplace_back(parts[0], std::move(column));
  }
  if (named.empty() && !free.has_all("contexts")) named = free.take(kUsualNames.context);
  for (const std::string& column : named) columns.contexts.emplace_back("", column);
}

}  // namespace

std::string squeezed(std::string_view name) {
  std::string letters = ascii_lower(replace_all(name, "\u00A0", ""));
  std::erase_if(letters, [](char one) { return contains(" \t\n_-.:()*", {&one, 1}); });
  return letters;
}

Names names_of(const Json& row) {
  Names names;
  for (const auto& entry : row.get_ref<const Json::object_t&>()) names.push_back(entry.first);
  return names;
}

Columns find_columns(const Names& names, const RowLayout& layout) {
  static constexpr KnownLayout kUnknown{};
  Columns columns;
  FreeColumns free(names);
  const auto fitting = std::ranges::find_if(
      known_layouts(), [&](const KnownLayout& one) { return free.has_all(one.marks); });
  if (fitting != known_layouts().end()) columns.known = &*fitting;
  const KnownLayout& known = columns.known == nullptr ? kUnknown : *columns.known;

  ColumnNames given = match_given(names, layout, columns.problem);
  for (const std::string& name : given | std::views::values | std::views::join)
    free.take(squeezed(name));
  const auto given_or = [&](const char* field, std::string_view list, std::size_t most = SIZE_MAX) {
    return given.contains(field) ? given.at(field) : free.take(list, most);
  };

  std::string unused;
  columns.question = join(
      given_or("question", known.question.empty() ? kUsualNames.question : known.question, 1), "");
  columns.wordings = given_or("paraphrases", "paraphrases");
  if (!columns.has_question()) columns.wordings = free.take_series({"question"}, 2, unused);
  if (given.contains("choices")) {
    columns.choices = given.at("choices");
  } else if (!given.contains("answers")) {
    columns.choices = take_choices(free, known, columns.problem);
    if (columns.choices.empty()) columns.wrong = take_wrong(free, known, columns.problem);
  }
  columns.keys = given_or("answer", known.key.empty() ? kUsualNames.key : known.key);
  columns.sure_keys = columns.keys.size();
  if (!given.contains("answer") && known.key.empty())
    std::ranges::copy(free.take(kUsualNames.loose_key), std::back_inserter(columns.keys));
  columns.usual_keys = usual_keys(columns, known);
  columns.answers = given_or("answers", given.contains("answer") ? "" : kUsualNames.answers, 1);
  columns.distractors = given_or("distractors", "distractors");
  columns.passages = given_or("passages", kUsualNames.passages);
  find_contexts(columns, free, known, given["context"]);
  const auto find_renamed = [&](const char* field, std::string_view list) {
    for (const std::string& column : given_or(field, list, 1))
      columns.renamed.emplace_back(field, column);
  };
  find_renamed("id", kUsualNames.id);
  for (const char* field : {"dataset", "variant", "title"}) find_renamed(field, field);
  find_renamed("response", layout.keeps_passages ? "response generatedanswer" : "");
  find_renamed("counter_answers", layout.keeps_passages ? "counteranswers wronganswers" : "");
  return columns;
}

const Columns& ColumnFinder::operator()(const Json& row) {
  const auto& members = row.get_ref<const Json::object_t&>();
  if (!std::ranges::equal(members | std::views::keys, names_) || names_.empty()) {
    names_ = names_of(row);
    columns_ = find_columns(names_, layout_);
  }
  return columns_;
}

}  // namespace kgprobe
