#include <fmt/format.h>

#include "kgprobe/base/strings.h"
#include "pipeline/bindings.h"

namespace kgprobe::bind {

Binding augmentations(Texts& field) {
  Binding binding = names(field, "NAME,...|none");
  binding.assign = [&field](const GivenValue& given) {
    Texts words(kAugmentationNames.begin(), kAugmentationNames.end());
    words.emplace_back("none");
    field.clear();
    for (const std::string& part : comma_separated(given)) {
      const std::string& word =
          words[word_index({{.kind = YamlValue::Kind::kText, .text = part}}, words)];
      if (word != "none" && std::ranges::count(field, word) == 0) field.push_back(word);
    }
  };
  return binding;
}

Binding rewrites(std::map<std::string, std::string>& field) {
  const auto assign = [&field](const GivenValue& given) {
    field.clear();
    for (const YamlValue& entry : entries_of(given, "{plain: \"Say this simply: {context}\"}")) {
      if (std::ranges::count(kAugmentationNames, entry.key) > 0) {
        throw InputError(
            fmt::format("\"{}\" is a built-in rewrite; give yours another name", entry.key));
      }
      check_rewrite_prompt(field[entry.key] = text_of({entry}));
    }
  };
  return {.hint = "{NAME: PROMPT}", .assign = assign, .show = [&field] { return Json(field); }};
}

Binding context_files(std::map<std::string, std::string>& field) {
  const auto assign = [&field](const GivenValue& given) {
    field.clear();
    if (given.value.kind == YamlValue::Kind::kText && given.value.text == "none") return;
    for (const YamlValue& entry : entries_of(given, "{noisy: fullwiki.json}")) {
      if (entry.key == kNoContext)
        throw InputError("\"none\" stands for no context; name one that the file has");
      field[entry.key] = resolved({entry, given.folder}, nullptr);
    }
  };
  return {.hint = "{NAME: FILE}", .assign = assign, .show = [&field] { return Json(field); }};
}

}  // namespace kgprobe::bind
