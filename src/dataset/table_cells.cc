#include "dataset/table_cells.h"

#include "kgprobe/base/json_line.h"
#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

Json python_strings(std::string_view inner) {
  Json items = Json::array();
  while (true) {
    inner.remove_prefix(std::min(inner.find_first_not_of(" ,\n"), inner.size()));
    if (inner.empty()) return items;
    const char quote = inner.front();
    if (quote != '\'' && quote != '"') return nullptr;
    std::string item;
    std::size_t at = 1;
    for (; at < inner.size() && inner[at] != quote; ++at) {
      // Other escapes would need all of Python's rules.
      const bool is_escaped = inner[at] == '\\';
      if (is_escaped) ++at;
      if (is_escaped && (at == inner.size() || !contains("\\'\"", inner.substr(at, 1))))
        return nullptr;
      item += inner[at];
    }
    if (at == inner.size()) return nullptr;
    items.push_back(item);
    inner.remove_prefix(at + 1);
  }
}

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
    if (!cell.starts_with('[') || !cell.ends_with(']')) return nullptr;
    return python_strings(std::string_view(cell).substr(1, cell.size() - 2));
  }
}

}  // namespace kgprobe
