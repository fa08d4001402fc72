#pragma once

#include <span>

#include "dataset/record.h"

// What `export` keeps of a record: ids, settings and scores, and none of the user's texts or
// fields.
namespace kgprobe {

/// A user's field may have any name, so one that is kept must also look as kgprobe writes it.
struct KeptField {
  std::string_view name;
  std::string_view keys{};  ///< It has one of these; "#" stands for numbers alone.
};

/// Copies the fields that tell which question it is, with a `digest` in place of its texts.
Json identity_of(const Record& record);
void move_fields(Record& record, std::span<const KeptField> fields, Json& kept);
/// Leaves each of the items only those keys.
void keep_in_each(Json& items, std::span<const std::string_view> keys);

}  // namespace kgprobe
