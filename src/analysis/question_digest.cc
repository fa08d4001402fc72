#include "analysis/question_digest.h"

#include "base/strings.h"
#include "kgprobe/base/hash.h"

namespace kgprobe {

bool QuestionDigest::contradicts(const QuestionDigest& other) const {
  const auto differ = [](std::uint32_t own, std::uint32_t others) {
    return own != 0 && others != 0 && own != others;
  };
  return differ(question, other.question) || differ(choices, other.choices);
}

QuestionDigest digest_of(const Record& record) {
  const auto stored = [&](std::size_t place) {
    const Json& part = item_or_null(record["digest"], place);
    return static_cast<std::uint32_t>(as_count(part).value_or(0));
  };
  const Json& question = record["question"];
  if (!question.is_string()) return {stored(0), stored(1)};
  QuestionDigest digest{static_cast<std::uint32_t>(hash64(trim_white_space(record.question())))};
  if (!record.has("choices") || record.has("answers")) return digest;
  Hasher choices;
  for (const std::string& text : record.choices()) choices.add(trim_white_space(text));
  digest.choices = static_cast<std::uint32_t>(choices.finish().low);
  return digest;
}

}  // namespace kgprobe
