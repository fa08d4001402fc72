#include <fmt/format.h>

#include <algorithm>

#include "base/limits.h"
#include "base/strings.h"
#include "dataset/columns.h"
#include "dataset/formats/rows.h"
#include "dataset/own_records.h"
#include "dataset/row_fields.h"

namespace kgprobe {
namespace {

constexpr std::size_t kMaxWrappers = 4;

// Lazily, since each question gets a copy of what it inherits.
class NestedRows final : public RecordSource {
 public:
  NestedRows(RecordStream rows, const RowLayout& layout)
      : rows_(std::move(rows)), finder_(layout) {}

  std::optional<Record> next() override {
    while (true) {
      while (!open_.empty() && open_.back().given == open_.back().items.size()) open_.pop_back();
      std::optional<Record> row = open_.empty() ? rows_->next() : next_item();
      if (!row) return row;
      if (row->fields.size() > kMaxFields && !is_by_id(row->fields))
        row->reject(fmt::format("it has over {} fields; give one question an object", kMaxFields));
      if (is_own_record(*row) || !open(*row)) return row;
    }
  }

 private:
  struct Group {
    Json::array_t items;
    Json inherited = Json::object();
    std::string origin;
    std::size_t given = 0;
  };

  Record next_item() {
    Group& group = open_.back();
    Record row{.fields = std::move(group.items[group.given++]), .origin = {}};
    row.origin = fmt::format("{}, item {}", group.origin, group.given);
    if (!row.fields.is_object()) row.reject("not a JSON object; give one for each question");
    for (const auto& [name, value] : group.inherited.get_ref<const Json::object_t&>())
      row.fields.emplace(name, Json(value));
    return row;
  }

  bool holds_questions(const Json& value, std::size_t depth) {
    if (!value.is_structured() || value.empty() || depth > 2 * kMaxWrappers) return false;
    if (value.is_array()) return holds_questions(value.front(), depth + 1);
    return (value.size() <= kMaxFields && finder_(value).has_question()) ||
           std::ranges::any_of(value, [&](const Json& inner) {
             return inner.is_array() && holds_questions(inner, depth + 1);
           });
  }

  bool is_by_id(const Json& fields) {
    return !fields.empty() && std::ranges::all_of(fields, [&](const Json& value) {
      return value.is_object() && value.size() <= kMaxFields && finder_(value).has_question();
    });
  }

  bool open(Record& row) {
    if (open_.size() > kMaxWrappers) return false;
    const std::string name = row.fields.size() > kMaxFields ? "" : finder_(row.fields).question;
    const Json& questions = row[name];
    const bool is_text_column = !name.empty() && questions.is_structured() && !questions.empty() &&
                                std::ranges::all_of(questions, &Json::is_string) &&
                                !questions.contains("stem") && !questions.contains("text");
    if (!name.empty() && !is_text_column && !questions.is_array()) return false;
    Group group = is_text_column ? side_by_side(row, questions.size()) : inner_rows(row);
    if (group.items.empty()) return false;
    group.origin = row.origin;
    open_.push_back(std::move(group));
    return true;
  }

  static Group side_by_side(Record& row, std::size_t count) {
    Group group{.items = Json::array_t(count, Json::object()), .origin = {}};
    for (auto& [name, column] : row.fields.get_ref<Json::object_t&>()) {
      if (name == "id" && column.is_string()) {
        for (std::size_t place = 0; Json& item : group.items)
          item["id"] = fmt::format("{}-{}", column.get<std::string>().substr(0, 1000), ++place);
      } else if (!column.is_structured()) {
        group.inherited[name] = std::move(column);
      } else if (column.size() == count) {
        for (std::size_t place = 0; Json& value : column)
          group.items[place++][name] = std::move(value);
      } else {
        row.reject(fmt::format("it has {}, but {} in `{}`; give each question one",
                               counted(count, "question"), counted(column.size(), "item"), name));
      }
    }
    return group;
  }

  Group inner_rows(Record& row) {
    Group group;
    auto& members = row.fields.get_ref<Json::object_t&>();
    if (is_by_id(row.fields)) {
      for (auto& [id, value] : members) {
        value.emplace("id", id);
        group.items.push_back(std::move(value));
      }
      return group;
    }
    Names contexts = {"title"};
    for (const auto& entry : finder_(row.fields).contexts) contexts.push_back(entry.second);
    for (auto& [name, value] : members) {
      if (std::ranges::count(contexts, name) > 0) {
        group.inherited[name] = value;
        continue;
      }
      if (value.is_string() && value.get_ref<const std::string&>().starts_with("[{")) {
        if (Json list = list_in_cell(value); holds_questions(list, 0)) value = std::move(list);
      }
      if (!holds_questions(value, 0) && !(value.is_object() && is_by_id(value))) continue;
      if (value.is_object()) value = Json::array({std::move(value)});
      std::ranges::move(value, std::back_inserter(group.items));
    }
    return group;
  }

  RecordStream rows_;
  ColumnFinder finder_;
  std::vector<Group> open_;
};

}  // namespace

RecordStream unnest_rows(RecordStream rows, const RowLayout& layout) {
  return std::make_unique<NestedRows>(std::move(rows), layout);
}

}  // namespace kgprobe
