#include <algorithm>
#include <charconv>

#include "base/json_line.h"
#include "base/limits.h"
#include "base/strings.h"
#include "dataset/record.h"
#include "dataset/row_fields.h"

namespace kgprobe {
namespace {

// What `repr` gives for lists, tuples, dicts and numpy's arrays, whose items may lack commas.
class PythonLiteral {
 public:
  explicit PythonLiteral(std::string_view text) : rest_(text) {}

  Json read() {
    Json value = next_value(0);
    return is_damaged_ || !trim(rest_).empty() ? Json() : value;
  }

 private:
  bool take(std::string_view mark) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" ,\n"), rest_.size()));
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(mark.size());
    return true;
  }

  Json fail() {
    is_damaged_ = true;
    return nullptr;
  }

  Json next_value(std::size_t depth) {
    constexpr std::size_t kMaxListDepth = 8;
    if (depth > kMaxListDepth || ++values_ > kMaxFields) return fail();
    if (take("array(") || take("np.str_(") || take("np.int64(")) {
      Json inner = next_value(depth + 1);
      if (take("dtype=")) rest_.remove_prefix(std::min(rest_.find(')'), rest_.size()));
      return take(")") ? inner : fail();
    }
    if (take("[")) return items_until("]", depth);
    if (take("(")) return items_until(")", depth);
    if (take("{")) return members(depth);
    if (take("'")) return text_until('\'');
    if (take("\"")) return text_until('"');
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" ,\n:])}"));
    rest_.remove_prefix(word.size());
    if (word == "None" || word == "nan") return nullptr;
    if (word == "True" || word == "False") return word == "True";
    const auto number = parse_number(word);
    if (!number) return fail();
    return Json::accept(word) ? parse_json_line(word) : Json(*number);
  }

  Json items_until(std::string_view end, std::size_t depth) {
    Json items = Json::array();
    while (!is_damaged_ && !take(end)) items.push_back(next_value(depth + 1));
    return items;
  }

  Json members(std::size_t depth) {
    Json object = Json::object();
    while (!is_damaged_ && !take("}")) {
      const Json key = next_value(depth + 1);
      if (!take(":")) return fail();
      object[as_text(key)] = next_value(depth + 1);
    }
    return object;
  }

  Json text_until(char quote) {
    std::string text;
    while (rest_.size() > 1 && rest_.front() != quote) {
      const char first = rest_.front();
      rest_.remove_prefix(1);
      text += first == '\\' ? escaped() : std::string(1, first);
    }
    if (!rest_.starts_with(quote)) return fail();
    rest_.remove_prefix(1);
    return text;
  }

  std::string escaped() {
    constexpr std::string_view kEscapes = "\\'\"ntr";
    constexpr std::string_view kMeanings = "\\'\"\n\t\r";
    const char kind = rest_.front();
    rest_.remove_prefix(1);
    if (const auto place = kEscapes.find(kind); place != std::string_view::npos)
      return {kMeanings[place]};
    const auto place = std::string_view("xuU").find(kind);
    const std::string_view digits = rest_.substr(0, place < 3 ? 2U << place : 0);
    std::uint32_t code = 0;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16);
    rest_.remove_prefix(digits.size());
    is_damaged_ |= parsed.ptr != digits.data() + digits.size() || code == 0 || code > 0x10FFFF ||
                   (code >= 0xD800 && code <= 0xDFFF);
    return is_damaged_ ? "" : to_utf8(code);
  }

  std::string_view rest_;
  std::size_t values_ = 0;
  bool is_damaged_ = false;
};

Json lettered_items(std::string_view text) {
  Json items = Json::array();
  for (std::string mark = "(A)"; text.starts_with(mark);) {
    text.remove_prefix(mark.size());
    mark = '(' + choice_label(items.size() + 1) + ')';
    const auto end = std::min(text.find(mark), text.size());
    items.push_back(trim(text.substr(0, end)));
    text.remove_prefix(end);
  }
  return items.empty() ? Json() : items;
}

}  // namespace

Json list_in_cell(const std::string& cell) {
  if (!cell.starts_with('[') && !cell.starts_with('{')) return lettered_items(cell);
  try {
    return parse_json_line(cell);
  } catch (const Json::exception&) {
    return PythonLiteral(cell).read();
  }
}

}  // namespace kgprobe
