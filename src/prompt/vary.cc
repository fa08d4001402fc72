#include "prompt/vary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "base/line_reader.h"
#include "base/resources.h"
#include "base/yaml.h"
#include "dataset/held_records.h"
#include "kgprobe/base/error.h"
#include "prompt/prompt_options.h"

namespace kgprobe {
namespace {

constexpr std::array<std::string_view, 3> kWordings = {"exam", "friendly", "terse"};

// The templates of each wording, by its variant's name.
using Wordings = std::map<std::string, Json>;

void add_wording(Wordings& wordings, const std::string& name_or_file) {
  const bool is_built_in = is_built_in_wording(name_or_file);
  if (!is_built_in && !std::filesystem::exists(name_or_file)) {
    throw InputError(fmt::format(
        "there is no wording \"{}\"; use exam, friendly, terse, all or a YAML file", name_or_file));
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

Wordings read_wordings(const std::vector<std::string>& names) {
  Wordings wordings;
  for (const std::string& name : names) {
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
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  record.fields["choice_order"] = order;
  for (const char* field : {"choices", "choice_order", "concepts", "evidence", "evidence_total"}) {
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

class Varier final : public RecordSource {
 public:
  Varier(RecordStream input, const VaryOptions& options)
      : input_(std::move(input)), options_(options), wordings_(read_wordings(options.wordings)) {}

  std::optional<Record> next() override {
    if (input_) read_all();
    return held_.release();
  }

 private:
  void read_all() {
    std::map<std::string, HeldRecords> variants;
    std::map<std::string, std::size_t> seen;
    std::size_t expected = 0;
    while (const auto record = input_->next()) {
      if (record->has("base")) record->reject("the question is already scored; run `vary` first");
      expected = std::max(expected, record->count("of"));
      held_.add(*record);
      if (record->has("variant") ||
          ++seen[record->text("dataset")] > options_.limit.value_or(SIZE_MAX)) {
        continue;
      }
      const std::size_t count = options_.rotations > 0 ? record->choices().size() : 0;
      for (std::size_t places = 1; places <= options_.rotations && places < count; ++places) {
        const std::string name = fmt::format("rotation-{}", places);
        variants[name].add(variant_of(*record, name, places));
      }
      for (const auto& [name, templates] : wordings_) {
        Record worded = variant_of(*record, name, 0);
        worded.fields["templates"] = templates;
        variants[name].add(worded);
      }
    }
    // New numbers would hide the gap from `report`.
    if (held_.size() < expected) {
      throw InputError(fmt::format(
          "only {} of {} records arrived; an earlier stage may have died, so run it again",
          held_.size(), expected));
    }
    for (auto& entry : variants) {
      while (const auto variant = entry.second.take()) held_.add(*variant);
    }
    input_.reset();
  }

  RecordStream input_;
  VaryOptions options_;
  Wordings wordings_;
  HeldRecords held_;
};

}  // namespace

bool is_built_in_wording(std::string_view name) {
  return name == "all" || std::ranges::count(kWordings, name) > 0;
}

RecordStream vary(RecordStream input, const VaryOptions& options) {
  if (!options.has_variants()) return input;
  return std::make_unique<Varier>(std::move(input), options);
}

}  // namespace kgprobe
