#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "dataset/reader.h"

// The names that question files give their columns. Each is in lower case, without spaces or
// punctuation, and a list has the likeliest first.
namespace kgprobe {

struct UsualNames {
  std::string_view id;
  std::string_view question;
  std::string_view choice_list;
  std::string_view choice_stems;  ///< Of columns such as "option 1" and "option 2".
  std::string_view wrong_list;
  std::string_view wrong_stems;
  std::string_view key;
  std::string_view loose_key;  ///< These may also be a user's own field.
  std::string_view answers;
  std::string_view context;
  std::string_view passages;
};
extern const UsualNames kUsualNames;

/// A published data set, and where it departs from the usual names.
struct KnownLayout {
  std::string_view name;
  std::string_view marks;  ///< It has all these columns.
  std::string_view question{};
  std::string_view choices{};
  std::string_view wrong{};  ///< The choices besides the right one, which `key` holds.
  std::string_view key{};
  std::optional<KeyStyle> keys{};  ///< Where the file's keys fit several styles.
  std::string_view yes_no{};       ///< The keys that stand for yes and no, where it has no choices.
  std::string_view separator{};    ///< Between the `wrong` choices in one cell.
  std::string_view filler{};       ///< Pads the list of choices.
  std::string_view contexts{};     ///< Each as NAME=COLUMN.
  std::string_view role{};
  /// Rewrites nested fields that no name can describe.
  void (*lift)(Record&) = nullptr;
  /// Takes the place of `lift` and `contexts` where an open question keeps its passages.
  void (*lift_passages)(Record&) = nullptr;
};
/// The first that fits applies.
std::span<const KnownLayout> known_layouts();

// The data sets whose contexts are nested in ways of their own.
void lift_pubmedqa(Record& record);
void lift_hotpotqa(Record& record);
void lift_hemonc(Record& record);
void lift_flashrag(Record& record);

// The same, into `passages`, `response` and `counter_answers`.
void lift_hotpotqa_passages(Record& record);
void lift_flashrag_passages(Record& record);
void lift_ragas_passages(Record& record);
void lift_old_ragas_passages(Record& record);
void lift_conflictqa_passages(Record& record);
void lift_conflictnq_passages(Record& record);
void lift_redefinition(Record& record);

/// Turns the lists of retrieved passages in these columns into `passages`; or for a question with
/// accepted answers, unless it `keeps_passages`, into the contexts "gold", "noisy" and "unhelpful".
void lift_retrieved(Record& record, const std::vector<std::string>& columns, bool keeps_passages);

/// HotpotQA's own file has [title, value] pairs, and Hugging Face's a list of titles and one of
/// `values`.
std::vector<std::pair<std::string, Json>> titled_values(const Record& record, const char* field,
                                                        const char* values);

}  // namespace kgprobe
