#include <fmt/format.h>

#include <utility>

#include "base/limits.h"
#include "base/strings.h"
#include "dataset/formats/rows.h"

namespace kgprobe {
namespace {

// An object a line, or objects and arrays of them that are laid out in any way.
class JsonRows final : public RecordSource {
 public:
  JsonRows(std::unique_ptr<LineReader> lines, UnparsedKeys unparsed)
      : lines_(std::move(lines)), unparsed_(std::move(unparsed)) {}

  std::optional<Record> next() override {
    if (!has_object_a_line_) return next_in_document();
    while (const auto line = lines_->next()) {
      if (!trim(*line).empty()) return parse(*line, lines_->where());
    }
    return std::nullopt;
  }

 private:
  Record parse(std::string_view text, std::string origin) const {
    Record row{.fields = {}, .origin = std::move(origin)};
    try {
      row.fields = parse_json_line(text, unparsed_);
    } catch (const JsonLimitError& error) {
      row.reject(describe(error) + "; give one question an object");
    } catch (const Json::exception& error) {
      row.reject(fmt::format("not valid JSON ({}); {}",
                             replace_all(describe(error), "line 1, ", ""),
                             has_object_a_line_ ? "each line must hold one whole object"
                                                : "mend the object that starts here"));
    }
    if (!row.fields.is_object()) row.reject("not a JSON object; each line must hold one question");
    return row;
  }

  std::optional<Record> next_in_document() {
    for (std::string_view ahead = lines_->peek(); !ahead.empty(); ahead = lines_->peek()) {
      const char mark = ahead.front();
      if (mark == '{') return next_object();
      if (mark == (is_in_array_ ? ']' : '[')) {
        is_in_array_ = !is_in_array_;
      } else if (!contains(", \t\n", {&mark, 1})) {
        lines_->next();
        lines_->reject("not a JSON object; give one object for each question");
      }
      lines_->take(1);
    }
    if (is_in_array_) lines_->reject("the file ends inside its array; copy or download it again");
    return std::nullopt;
  }

  // How much of what lies ahead belongs to the object whose brace was just taken.
  std::size_t measure_object() {
    JsonNesting nesting{.depth = 1};
    std::size_t length = 0;
    for (std::string_view ahead; (ahead = lines_->peek(length + 1)).size() > length;) {
      for (const char character : ahead.substr(length)) {
        ++length;
        nesting.pass(character);
        if (nesting.depth == 0 || (nesting.is_in_string && character == '\n')) return length;
      }
      if (length > kMaxLineBytes) {
        lines_->reject(fmt::format("an object here is over {} MB long; save the questions as JSONL",
                                   kMaxLineBytes >> 20U));
      }
    }
    return length;
  }

  Record next_object() {
    std::string text(lines_->take(1));
    std::string origin = lines_->where();
    text += lines_->take(measure_object());
    if (++items_ == 1 && !is_in_array_ && !contains(text, "\n")) {
      const std::string_view ahead = lines_->peek();
      has_object_a_line_ = trim(ahead.substr(0, ahead.find('\n'))).empty();
    }
    return parse(text, has_object_a_line_ ? origin : fmt::format("{} (item {})", origin, items_));
  }

  std::unique_ptr<LineReader> lines_;
  UnparsedKeys unparsed_;
  bool has_object_a_line_ = false;
  bool is_in_array_ = false;
  std::size_t items_ = 0;
};

}  // namespace

RecordStream read_json_rows(std::unique_ptr<LineReader> lines, UnparsedKeys unparsed) {
  return std::make_unique<JsonRows>(std::move(lines), std::move(unparsed));
}

}  // namespace kgprobe
