#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "dataset/choices.h"
#include "dataset/reader.h"

namespace kgprobe {

/// The choice that one answer key names, in each style that it may be written in.
struct AnswerKey {
  static constexpr std::int16_t kHidden = -1;  ///< As test sets write it.
  static constexpr std::int16_t kNone = -2;

  std::array<std::int16_t, kKeyStyleNames.size()> choice = {kNone, kNone, kNone, kNone};
  bool is_number = false;
  std::optional<KeyStyle> usual;  ///< What its layout or its column suggests.

  std::int16_t in(KeyStyle style) const { return choice[static_cast<std::size_t>(style)]; }
  bool names_a_choice() const;
};

AnswerKey read_key(const Record& row, const std::string& key, const Choices& choices);

/// Such as "AC" or "A, C".
bool names_several(const std::string& key, const Choices& choices);

/// Works out how a file writes its keys, from all of them.
class KeyTally {
 public:
  /// `otherwise` settles what the keys leave open.
  explicit KeyTally(std::optional<KeyStyle> otherwise) : otherwise_(otherwise) {}

  void add(const AnswerKey& key, const std::string& written, const Record& row);
  /// Whether no further key could change the reading of those so far.
  bool is_settled() const;

  /// Call it after the last key. Throws InputError if several styles fit and disagree.
  void decide();
  std::optional<KeyStyle> style() const { return style_; }
  /// Rejects the row if its key can mean several choices.
  std::optional<std::size_t> choice_of(const AnswerKey& key, const Record& row) const;

 private:
  struct Witness {
    std::string origin;  ///< Empty until there is one.
    std::string key;
  };
  static constexpr std::size_t kStyles = kKeyStyleNames.size();

  bool fits(KeyStyle style) const;
  bool disagree(KeyStyle one, KeyStyle other) const;
  std::vector<KeyStyle> fitting() const;
  [[noreturn]] void reject_numbers() const;

  std::optional<KeyStyle> otherwise_;
  std::optional<KeyStyle> usual_;
  std::array<Witness, kStyles> misfit_;
  std::array<std::array<Witness, kStyles>, kStyles> disagreement_;
  bool has_only_numbers_ = true;
  std::optional<KeyStyle> style_;  ///< None if the file mixes them.
};

}  // namespace kgprobe
