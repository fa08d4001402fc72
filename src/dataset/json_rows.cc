#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "dataset/rows.h"
#include "kgprobe/base/error.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

bool is_question(const Json& value) {
  return value.is_object() && (value.contains("question") || value.contains("QUESTION"));
}

// An object a line, or objects and arrays of them that are laid out in any way.
class JsonRows final : public RecordSource {
 public:
  JsonRows(std::unique_ptr<LineReader> lines, std::string first_line, UnparsedKeys unparsed)
      : lines_(std::move(lines)),
        line_(std::move(first_line)),
        rest_(line_),
        is_document_(trim(line_).starts_with('[') || trim(line_).ends_with('{') ||
                     trim(line_).ends_with('[')),
        unparsed_(std::move(unparsed)) {}

  std::optional<Record> next() override {
    if (unwrapped_.empty()) {
      std::optional<Record> row = is_document_ ? next_in_document() : next_line();
      if (!row || !unwrap(*row)) return row;
    }
    Record row = std::move(unwrapped_.front());
    unwrapped_.pop_front();
    return row;
  }

 private:
  bool skip_blanks() {
    while (trim(rest_).empty()) {
      const auto line = lines_->next();
      if (!line) return false;
      rest_ = *line;
    }
    rest_ = trim(rest_);
    return true;
  }

  Record parse(std::string_view text, std::string origin) const {
    Record row{.fields = {}, .origin = std::move(origin)};
    try {
      row.fields = parse_json_line(text, unparsed_);
    } catch (const Json::exception& error) {
      row.reject(fmt::format("not valid JSON ({}); {}",
                             replace_all(describe(error), "line 1, ", ""),
                             is_document_ ? "mend the object that starts here"
                                          : "each line must hold one whole object"));
    }
    if (!row.fields.is_object()) row.reject("not a JSON object; each line must hold one question");
    return row;
  }

  std::optional<Record> next_line() {
    if (!skip_blanks()) return std::nullopt;
    return parse(std::exchange(rest_, {}), lines_->where());
  }

  std::optional<Record> next_in_document() {
    for (; skip_blanks(); rest_.remove_prefix(1)) {
      if (rest_.starts_with('{')) return next_object();
      if (rest_.starts_with(is_in_array_ ? ']' : '[')) {
        is_in_array_ = !is_in_array_;
      } else if (!rest_.starts_with(',')) {
        lines_->reject(
            "the array holds something that is not an object; give one object for each question");
      }
    }
    if (is_in_array_) lines_->reject("the file ends inside its array; copy or download it again");
    return std::nullopt;
  }

  Record next_object() {
    std::string origin = fmt::format("{} (item {})", lines_->where(), ++items_);
    std::string text;
    for (JsonNesting nesting; skip_blanks(); text += '\n') {
      std::size_t length = 0;
      do {
        nesting.pass(rest_[length++]);
      } while (nesting.depth > 0 && length < rest_.size());
      text += rest_.substr(0, length);
      rest_.remove_prefix(length);
      if (nesting.depth == 0 || nesting.is_in_string) break;
    }
    return parse(text, std::move(origin));
  }

  // PubMedQA is one object of questions by id, and others put their list under one key.
  bool unwrap(Record& whole) {
    if (whole.fields.empty() || is_question(whole.fields) || whole.has("of")) return false;
    const bool is_by_id = std::ranges::all_of(whole.fields, is_question);
    for (auto& [key, value] : whole.fields.get_ref<Json::object_t&>()) {
      if (is_by_id) {
        value.emplace("id", key);
        unwrapped_.push_back({std::move(value), fmt::format("{}, item {}", lines_->name(), key)});
      } else if (value.is_array() && std::ranges::all_of(value, is_question)) {
        for (std::size_t place = 0; Json& item : value) {
          unwrapped_.push_back(
              {std::move(item), fmt::format("{}, item {} of `{}`", lines_->name(), ++place, key)});
        }
      }
    }
    return !unwrapped_.empty();
  }

  std::unique_ptr<LineReader> lines_;
  std::string line_;
  std::string_view rest_;  // Of the current line.
  bool is_document_;
  UnparsedKeys unparsed_;
  bool is_in_array_ = false;
  std::size_t items_ = 0;
  std::deque<Record> unwrapped_;
};

}  // namespace

RecordStream read_json_rows(std::unique_ptr<LineReader> lines, std::string first_line,
                            UnparsedKeys unparsed) {
  return std::make_unique<JsonRows>(std::move(lines), std::move(first_line), std::move(unparsed));
}

}  // namespace kgprobe
