#include "prompt/vary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/line_reader.h"
#include "base/resources.h"
#include "base/strings.h"
#include "base/yaml.h"
#include "dataset/held_records.h"
#include "kgprobe/base/error.h"
#include "prompt/prompt_options.h"

namespace kgprobe {
namespace {

constexpr std::array<std::string_view, 3> kWordings = {"exam", "friendly", "terse"};
constexpr std::string_view kParaphrases = "paraphrases";

// The templates of each wording, by its variant's name.
using Wordings = std::map<std::string, Json>;

void add_wording(Wordings& wordings, const std::string& name_or_file) {
  const bool is_built_in = is_built_in_wording(name_or_file);
  if (!is_built_in && !std::filesystem::exists(name_or_file)) {
    throw InputError(fmt::format(
        "there is no wording \"{}\"; use exam, friendly, terse, all, paraphrases or a YAML file",
        name_or_file));
  }
  const std::string text = is_built_in ? std::string(resource("wordings/" + name_or_file + ".yaml"))
                                       : read_text_file(name_or_file);
  Json templates = Json::object();
  for (const YamlValue& entry : parse_yaml_map(text, name_or_file).items) {
    templates[entry.key] = entry.text;
  }
  // Checks them, and blames the file.
  with_own_templates({}, {.fields = {{"templates", templates}}, .origin = name_or_file});
  const auto [entry, is_new] =
      wordings.emplace("wording-" + Path(name_or_file).stem().string(), templates);
  if (!is_new && entry->second != templates) {
    throw InputError(
        fmt::format("two wordings would be named {}; rename {}", entry->first, name_or_file));
  }
}

Wordings read_templates(const std::vector<std::string>& names) {
  Wordings wordings;
  for (const std::string& name : names) {
    if (name == kParaphrases) continue;
    if (name != "all") {
      add_wording(wordings, name);
      continue;
    }
    for (const std::string_view built_in : kWordings) add_wording(wordings, std::string(built_in));
  }
  return wordings;
}

// Moves the first `places` choices to the end, with all that is listed by choice.
Record variant_of(Record record, const std::string& name, std::size_t places) {
  record.fields["variant"] = name;
  if (!record.has("choices")) return record;
  const std::size_t count = record.choices().size();
  record.fields["choice_order"] = rotated_order(count, places);
  for (const char* field : {"choices", "concepts", "evidence", "evidence_total"}) {
    if (!record[field].is_array() || record.fields[field].size() != count) continue;
    auto& list = record.fields[field].get_ref<Json::array_t&>();
    std::ranges::rotate(list, list.begin() + static_cast<std::ptrdiff_t>(places));
  }
  if (const auto answer = record.answer(count)) {
    record.fields["answer"] = (*answer + count - places) % count;
  }
  record.fields["twins"] = find_twins(record.choices());
  return record;
}

using Variants = std::map<std::string, HeldRecords>;

void add_variants(Variants& variants, const Record& record, const VaryOptions& options,
                  const Wordings& wordings) {
  const auto add = [&](const std::string& name, std::size_t places, const Json& changes) {
    Record variant = variant_of(record, name, places);
    variant.fields.update(changes);
    variants[name].add(variant);
  };
  if (options.rotations > 0 && !record.has("choices")) {
    record.reject(
        "the question has no choices to rotate; leave out `rotations`, or write some with "
        "`kgprobe distract` first");
  }
  const std::size_t count = options.rotations > 0 ? record.choices().size() : 0;
  for (std::size_t places = 1; places <= options.rotations && places < count; ++places)
    add(fmt::format("rotation-{}", places), places, Json::object());
  for (const auto& [name, templates] : wordings) add(name, 0, {{"templates", templates}});
  if (std::ranges::count(options.wordings, kParaphrases) == 0) return;
  const std::vector<std::string> questions = read_wordings(record);
  for (std::size_t i = 1; i < questions.size(); ++i)
    add(fmt::format("paraphrase-{}", i), 0, {{"question", questions[i]}});
}

void hold_with_variants(HeldRecords& held, RecordSource& input, const VaryOptions& options,
                        const Wordings& wordings) {
  Variants variants;
  std::map<std::string, std::size_t> seen;
  std::size_t expected = 0;
  while (const auto record = input.next()) {
    if (record->has("base")) record->reject("the question is already scored; run `vary` first");
    expected = std::max(expected, record->count("of"));
    held.add(*record);
    if (!record->has("variant") &&
        ++seen[record->text("dataset")] <= options.limit.value_or(SIZE_MAX))
      add_variants(variants, *record, options, wordings);
  }
  // New numbers would hide the gap from `report`.
  if (held.size() < expected) {
    throw InputError(fmt::format(
        "only {} of {} records arrived; an earlier stage may have died, so run it again",
        held.size(), expected));
  }
  if (std::ranges::count(options.wordings, kParaphrases) > 0 &&
      !variants.contains("paraphrase-1")) {
    throw InputError(
        "`wordings` names paraphrases, and no question to vary has any; add `paraphrases`, or run "
        "`kgprobe paraphrase` first");
  }
  for (auto& entry : variants) {
    while (const auto variant = entry.second.take()) held.add(*variant);
  }
}

}  // namespace

std::vector<std::string> read_wordings(const Record& record) {
  std::vector<std::string> wordings = {record.question()};
  if (!record.has("paraphrases")) return wordings;
  for (std::string& wording : record.strings(record["paraphrases"], "paraphrases")) {
    if (!trim(wording).empty() && std::ranges::count(wordings, trim(wording), trim) == 0) {
      wordings.push_back(std::move(wording));
    }
  }
  return wordings;
}

std::vector<std::size_t> rotated_order(std::size_t choices, std::size_t places) {
  std::vector<std::size_t> order(choices);
  for (std::size_t place = 0; place < choices; ++place) order[place] = (place + places) % choices;
  return order;
}

bool is_built_in_wording(std::string_view name) {
  return name == "all" || name == kParaphrases || std::ranges::count(kWordings, name) > 0;
}

RecordStream vary(RecordStream input, const VaryOptions& options) {
  if (!options.has_variants()) return input;
  return records_from([input = std::move(input), options,
                       wordings = read_templates(options.wordings),
                       held = std::make_unique<HeldRecords>()]() mutable {
    if (input) hold_with_variants(*held, *std::exchange(input, nullptr), options, wordings);
    return held->release();
  });
}

}  // namespace kgprobe
