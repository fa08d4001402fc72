#include "dataset/question_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/held_warnings.h"
#include "base/log.h"
#include "base/strings.h"
#include "dataset/own_records.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

constexpr std::string_view kSayThereIsNoKey = "if there is no key, give --columns '{answer: []}'";

bool has_key_column(const Record& row, const Columns& columns) {
  const auto is_filled = [&](const std::string& name) { return !is_blank(row[name]); };
  return std::ranges::any_of(columns.keys, is_filled) ||
         std::ranges::any_of(columns.answers, is_filled);
}

}  // namespace

Path labels_beside(const Path& questions) {
  const Path plain = questions.extension() == ".gz" ? questions.stem() : questions.filename();
  const Path labels = questions.parent_path() / (plain.stem().string() + "-labels.lst");
  std::error_code ignored;
  return std::filesystem::is_regular_file(labels, ignored) ? labels : Path();
}

QuestionFile::QuestionFile(const RecordFile& file, std::size_t limit)
    : file_(file),
      name_(file.path == "-" ? "standard input" : file.path.string()),
      limit_(limit),
      finder_(file.layout),
      keys_(file.layout.answers_from) {}

bool QuestionFile::may_have_unread_choices() const {
  return !first_open_.empty() && !is_surely_open_;
}

bool QuestionFile::wants_rows() const {
  return held_.size() < limit_ || labels_ || holds_marked_ || may_have_unread_choices() ||
         !unused_column_.value_or("").empty() || !keys_.is_settled();
}

std::optional<std::string> QuestionFile::next_label(const Record& row) {
  if (rows_ == 0) {
    if (file_.labels.empty() && !has_key_column(row, finder_(row.fields)))
      file_.labels = labels_beside(file_.path);
    if (!file_.labels.empty()) labels_.emplace(file_.labels, file_.layout.encoding);
  }
  if (!labels_) return std::nullopt;
  const auto line = labels_->next();
  if (!line) {
    throw InputError(fmt::format("{} has only {}, and {} has more questions; give each its key",
                                 labels_->name(), counted(rows_, "line"), name_));
  }
  return std::string(trim(*line));
}

void QuestionFile::add(Record row) {
  QuestionRow question;
  if (is_own_record(row)) {
    check_own_record(row);
    question = {.record = std::move(row), .has_own_id = true};
  } else {
    const auto label = next_label(row);
    question = read_question_row(std::move(row), finder_, label);
    if (question.skipped.empty()) tally(question);
  }
  ++rows_;
  if (held_.size() == limit_) return;
  if (!question.skipped.empty()) {
    ++skipped_[question.skipped];
    return;
  }
  held_.add(question.record);
  holds_marked_ |= question.may_be_marked;
  pending_.push_back({.key = question.key,
                      .loose_column = &*loose_columns_.insert(question.loose_column).first,
                      .may_be_marked = question.may_be_marked,
                      .has_own_id = question.has_own_id});
}

void QuestionFile::tally(const QuestionRow& row) {
  has_context_ |= row.record.has("context");
  if (!row.record.has("choices")) {
    if (first_open_.empty()) first_open_ = row.record.origin;
    is_surely_open_ |= !row.unread_choices;
    if (row.unread_choices) choice_columns_.insert(*row.unread_choices);
    return;
  }
  ++with_choices_;
  marked_ += row.may_be_marked ? 1 : 0;
  unused_column_ =
      unused_column_.value_or(row.unused_column) == row.unused_column ? row.unused_column : "";
  if (!row.key) return;
  if (row.key->names_a_choice()) {
    keys_.add(*row.key, row.written_key, row.record);
    return;
  }
  throw InputError(fmt::format(
      "{}: `{}` is \"{}\", which names no choice; correct it, name the key's column with "
      "`columns`, or {}",
      row.record.origin, row.loose_column, row.written_key, kSayThereIsNoKey));
}

void QuestionFile::decide() {
  while (const auto line = labels_ ? labels_->next() : std::nullopt) {
    if (!trim(*line).empty())
      labels_->reject(
          fmt::format("{} has only {}; give it its own keys", name_, counted(rows_, "question")));
  }
  // One column that always repeats the answer is no list of choices.
  if (may_have_unread_choices() && (choice_columns_.size() > 1 || choice_columns_.contains(""))) {
    throw InputError(first_open_ +
                     ": the field `choices` is missing, though the answers look like keys to some; "
                     "name the choices' columns with `columns`, or for open questions call the "
                     "answers' column `answers`");
  }
  if (!unused_column_.value_or("").empty()) {
    throw InputError(fmt::format(
        "{0}: `{1}` may be the answer key; if it is, give --columns '{{answer: {1}}}', or {2}",
        name_, *unused_column_, kSayThereIsNoKey));
  }
  keys_.decide();
  report();
}

void QuestionFile::report() const {
  std::vector<std::string> counts;
  counts.reserve(skipped_.size());
  for (const auto& [reason, count] : skipped_)
    counts.push_back(fmt::format("{} {}", counted(count, "question"), reason));
  if (held_.size() == 0) {
    throw InputError(fmt::format("{} holds no questions{}; check the file", name_,
                                 counts.empty() ? "" : " but for " + join(counts, " and ")));
  }
  if (!counts.empty()) warn_in_turn(fmt::format("{}: skipped {}", name_, join(counts, " and ")));
  if (keys_.style() == KeyStyle::kFromOne && !file_.layout.answers_from)
    HeldWarnings::in_turn([name = name_] { log_info(name + ": its answers count from 1"); });
}

std::optional<QuestionFile::Question> QuestionFile::next() {
  auto record = held_.take();
  if (!record) return std::nullopt;
  const Pending pending = pending_.front();
  pending_.pop_front();
  Json& fields = record->fields;
  if (pending.key) {
    fields.erase(*pending.loose_column);
    fields["answer"] = value_or_null(keys_.choice_of(*pending.key, *record));
  }
  if (pending.may_be_marked && 2 * marked_ > with_choices_) {
    if (auto unmarked = without_marks(record->choices())) fields["choices"] = unmarked->texts;
  }
  if (record->has("choices")) fields["twins"] = find_twins(record->choices());
  if (!has_context_ && !record->has("context")) fields.erase("context");
  return Question{.record = std::move(*record), .has_own_id = pending.has_own_id};
}

}  // namespace kgprobe
