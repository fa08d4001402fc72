#include "dataset/table_header.h"

#include <algorithm>
#include <array>
#include <functional>

#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

using Texts = std::vector<std::string>;

struct UsualNames {
  std::string_view field;
  std::string_view names;  // The likeliest first.
};

constexpr auto kUsualNames = std::to_array<UsualNames>({
    {"id", "id qid questionid"},
    {"question", "question questionstem stem questiontext prompt query"},
    {"choices", "choices options"},
    {"answer",
     "answer answerkey correctanswer correctoption correct answerindex gold label key target"},
    {"answers", "answers"},
    {"context", "context passage evidence"},
    {"dataset", "dataset"},
    {"variant", "variant"},
});

std::string squeezed(std::string_view name) {
  std::string letters = ascii_lower(name);
  std::erase_if(letters, [](char one) { return contains(" _-.:()", {&one, 1}); });
  return letters;
}

// The cells that are named `stem` and a rising suffix.
Texts series(const Texts& header, std::string_view stem,
             const std::function<std::string(std::size_t)>& suffix) {
  Texts found;
  while (true) {
    const auto cell = std::ranges::find(header, std::string(stem) + suffix(found.size()), squeezed);
    if (cell == header.end()) return found;
    found.push_back(*cell);
  }
}

std::string from_a(std::size_t index) { return ascii_lower(choice_label(index)); }
std::string from_0(std::size_t index) { return std::to_string(index); }
std::string from_1(std::size_t index) { return std::to_string(index + 1); }

Texts choice_columns(const Texts& header) {
  for (const std::string_view stem : {"choice", "option", "answer", "op", ""}) {
    for (const auto suffix : {from_a, from_0, from_1}) {
      if (Texts found = series(header, stem, suffix); found.size() > 1) return found;
    }
  }
  return {};
}

}  // namespace

ColumnNames recognise_columns(const Texts& header, const ColumnNames& given) {
  ColumnNames columns = given;
  Texts free = header;
  for (const auto& entry : given) {
    for (const std::string& name : entry.second) {
      std::erase_if(free, [&](const std::string& cell) { return lower(cell) == lower(name); });
    }
  }
  if (const Texts choices = choice_columns(free); !choices.empty())
    columns.emplace("choices", choices);
  for (const UsualNames& usual : kUsualNames) {
    for (const std::string_view name : split(usual.names, ' ')) {
      const auto cell = std::ranges::find(free, name, squeezed);
      if (cell != free.end()) columns.emplace(usual.field, Texts{*cell});
    }
  }
  // Hemonc's.
  if (const Texts wordings = series(free, "question", from_1);
      wordings.size() > 1 && !columns.contains("question")) {
    columns.emplace("paraphrases", wordings);
  }
  return columns;
}

}  // namespace kgprobe
