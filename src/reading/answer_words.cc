#include "reading/answer_words.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <ranges>
#include <utility>

#include "base/strings.h"
#include "text/regex.h"

namespace kgprobe {
namespace {

using Gap = AnswerWord::Gap;
using WordKind = AnswerWord::Kind;

constexpr std::string_view kWordPattern = R"re((?x)
    (?: \*\*++ | \\(?:boxed|text[a-z]*+|math[a-z]*+|left|right|displaystyle) | <\|\w++\|>
      | </?(?:[bipsu]|br|em|strong|code|span)> | [-=]++>
      | (?i:(?:(?:<|&lt;|\[)\ ?)?(?:/\ ?)?(?:final_)?answer\ ?(?:>|&gt;|\])) ) (*SKIP)(*FAIL)
  | \\[dt]?frac\{[0-9]++\}\{[0-9]++\}
  | (?:(?<![\p{L}\p{N})+-])[-+])?
    (?: [0-9]{1,3}(?:,[0-9]{3})++(?![0-9]) | [0-9]++ | (?<![\p{L}\p{N}.])(?=\.[0-9]) )
    (?:[./:][0-9]++)*+ (?:[eE][-+]?[0-9]++(?!\p{L}))?
  | \p{Lu}\.(?:\ ?\p{Lu}\.)++ | \p{L}(?:\.\p{L}(?!\p{L}))++\.?
  | (?i:option)(?=[0-9]) | (?<=\p{L})'[sS](?!\p{L})
  | [\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]
  | (?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\p{N}] | '(?![sS]\b)(?<=\p{L}')(?=\p{L}))++
  | (?<=\b\p{L}|\b\p{L}{2}|[0-9+-])-(?![\p{L}-]) (?<!--) | (?<=[0-9]\ )-(?=\ [0-9]) | (?<!\S)-(?=\p{L}\b)
  | (?<=[0-9])\*(?=[0-9]) | (?<=[0-9]\ )\*(?=\ [0-9]) | (?<=(?<![*\w])\p{Lu})\*
  | \$(?=[0-9])(?![^$\n]{0,40}\S\$(?![0-9])) | (?<=\p{L})\#
  | (?![$|~\x{2190}-\x{21FF}])[\p{Sm}\p{Sc}%^&/\x{B0}\x{266D}]
)re";

constexpr auto kSmallNumbers = std::to_array<std::string_view>(
    {"zero",     "one",     "two",     "three",     "four",     "five",    "six",
     "seven",    "eight",   "nine",    "ten",       "eleven",   "twelve",  "thirteen",
     "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"});
constexpr auto kTens = std::to_array<std::string_view>(
    {"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"});
constexpr auto kThousands = std::to_array<std::string_view>({"thousand", "million", "billion"});
constexpr std::size_t kExactDigits = 15;

// The other ways to type a sign, a digit or a mark.
std::string in_plain_characters(std::string_view text) {
  constexpr std::u32string_view kFrom = U"−‐‑–’‘♯。×⁄“”";
  constexpr std::string_view kTo = "----''#.*/\"\"";
  constexpr std::u32string_view kRaised = U"⁰¹²³⁴⁵⁶⁷⁸⁹";
  std::string plain;
  char32_t previous = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char32_t character = next_character(text, at);
    if (const auto place = kFrom.find(character); place < kFrom.size()) {
      plain += kTo[place];
    } else if (character < 0x80 || character == U'…') {
      plain += to_utf8(character);
    } else {
      if (kRaised.find(character) < kRaised.size() && kRaised.find(previous) >= kRaised.size())
        plain += '^';
      plain += replace_all(composed(to_utf8(character), Composition::kCompatible), "⁄", "/");
    }
    previous = character;
  }
  return plain;
}

// Only Latin letters lose their accents; in other scripts a mark can make another word.
std::string folded_word(std::string_view word) {
  constexpr char32_t kEndOfLatin = 0x250;
  const std::string lowered = lower(word);
  std::string folded;
  for (std::size_t at = 0; at < lowered.size();) {
    char32_t character = next_character(lowered, at);
    if (character >= 0x80 && character < kEndOfLatin) {
      std::array<utf8proc_int32_t, 4> parts{};
      utf8proc_decompose_char(static_cast<utf8proc_int32_t>(character), parts.data(), parts.size(),
                              UTF8PROC_DECOMPOSE, nullptr);
      character = static_cast<char32_t>(parts.front());
    }
    if (character != '.' && character != '\'' && character != ' ') folded += to_utf8(character);
  }
  return folded;
}

std::string number_text(double value) { return fmt::format("{:.15g}", value == 0 ? 0 : value); }

// A date, a version or a number too long for a double stays as it is.
std::string number_text(std::string_view written) {
  std::string digits = replace_all(written, "}{", "/");
  if (digits.starts_with('\\')) digits = trim_end(digits.substr(digits.find('{') + 1), "}");
  std::erase(digits, ',');
  if (digits.starts_with('+')) digits.erase(0, 1);
  const std::vector<std::string_view> parts = split(digits, '/');
  const auto value = parse_number(parts.front());
  const auto divisor = parts.size() == 1 ? 1 : parse_number(parts.back()).value_or(0);
  if (!value || divisor == 0 || parts.size() > 2 || digits.size() > kExactDigits) return digits;
  return number_text(*value / divisor);
}

AnswerWord word_of(std::string_view written) {
  std::size_t at = 0;
  const char32_t first = next_character(written, at);
  if (written.size() > 1 && contains("\\-+.", written.substr(0, 1)))
    return {number_text(written), WordKind::kNumber};
  if (first >= '0' && first <= '9') return {number_text(written), WordKind::kNumber};
  if (first == '&') return {"and"};
  if (first == U'°') return {"degrees"};
  if (first != '\'' && !is_word_character(first)) return {std::string(written), WordKind::kSymbol};
  std::string text = folded_word(written);
  if (text == "percent") return {"%", WordKind::kSymbol};
  const std::string_view initial = written.substr(0, at);
  return {.text = std::move(text), .is_capitalised = lower(initial) != initial};
}

Gap gap_of(std::string_view between, const AnswerWord& before, const AnswerWord& word) {
  constexpr std::string_view kFirstIdeograph = "\u3040";
  const auto has_any = [&](std::string_view marks) {
    return between.find_first_of(marks) < between.size();
  };
  if (between.empty())
    return std::max(before.text, word.text) >= kFirstIdeograph ? Gap::kSpace : Gap::kNone;
  if (between == "-") return Gap::kHyphen;
  if (has_any("\n")) return Gap::kLine;
  if (between == ". " && is_among(before.text, "mr mrs ms dr st mt prof vs")) return Gap::kSpace;
  // A sentence goes on after a question that it quotes.
  const bool goes_on = has_any("\"") && word.kind == WordKind::kPlain && !word.is_capitalised;
  if (has_any(".!?")) return goes_on ? Gap::kClause : Gap::kSentence;
  return has_any(",;:()[]-") || contains(between, "—") ? Gap::kClause : Gap::kSpace;
}

std::optional<double> spelt_number(const std::string& word) {
  if (const auto* const small = std::ranges::find(kSmallNumbers, word);
      small != kSmallNumbers.end())
    return small - kSmallNumbers.begin();
  const auto* const tens = std::ranges::find(kTens, word);
  if (tens == kTens.end()) return std::nullopt;
  return 10 * (tens - kTens.begin() + 2);
}

// What "twenty" and "one", or "2" and "million", come to together.
std::optional<double> continued_number(double before, bool is_spelt, const std::string& word) {
  const double rest = std::fmod(before, 1000);
  if (word == "hundred") return before + (99 * rest);
  if (const auto* const scale = std::ranges::find(kThousands, word); scale != kThousands.end())
    return before + (rest * (std::pow(1000, scale - kThousands.begin() + 1) - 1));
  const auto added = spelt_number(word);
  if (!added || !is_spelt || before < 20 || std::fmod(before, *added < 10 ? 10 : 100) != 0)
    return std::nullopt;
  return before + *added;
}

void add_word(std::vector<AnswerWord>& words, AnswerWord word, std::string_view source) {
  if (!words.empty() && words.back().kind == WordKind::kNumber && word.gap <= Gap::kSpace) {
    AnswerWord& last = words.back();
    if (const auto sum = continued_number(parse_number(last.text).value_or(NAN),
                                          is_letter(source[last.begin]), word.text);
        sum && std::isfinite(*sum)) {
      last.text = number_text(*sum);
      last.end = word.end;
      return;
    }
  }
  if (const auto value = spelt_number(word.text)) {
    word.text = number_text(*value);
    word.kind = WordKind::kNumber;
  }
  const std::size_t count = words.size();
  if (word.kind == WordKind::kNumber && word.gap == Gap::kSpace && count > 0 &&
      is_among(words.back().text, "minus negative") &&
      (count == 1 || words[count - 2].kind != WordKind::kNumber)) {
    words.back().text = '-' + word.text;
    words.back().kind = WordKind::kNumber;
    words.back().end = word.end;
    return;
  }
  words.push_back(std::move(word));
}

void mark_as_asked(std::vector<AnswerWord>& words, bool is_quoted) {
  for (AnswerWord& word : std::views::reverse(words)) {
    if (std::exchange(word.is_asked, true)) break;
    if (word.gap >= Gap::kSentence || (is_quoted && contains(word.marks, "\""))) break;
  }
}

}  // namespace

AnswerWords::AnswerWords(std::string_view text)
    : source(in_plain_characters(composed(mended_utf8(text)))) {
  static const Regex kPattern(kWordPattern, /*is_literal=*/false);
  std::string_view between;
  for (const Regex::Part& part : kPattern.partition(source)) {
    if (!part.is_match) {
      between = part.text;
      if (contains(between, "?")) mark_as_asked(words, contains(between, "?\""));
      continue;
    }
    AnswerWord word = word_of(part.text);
    word.gap = words.empty() ? Gap::kLine : gap_of(between, words.back(), word);
    word.marks = trim(between);
    word.begin = part.text.data() - source.data();
    word.end = word.begin + part.text.size();
    add_word(words, std::move(word), source);
    between = {};
  }
}

std::string_view AnswerWords::written(std::size_t first, std::size_t last) const {
  if (first >= last) return {};
  return std::string_view(source).substr(words[first].begin,
                                         words[last - 1].end - words[first].begin);
}

bool is_among(std::string_view word, std::string_view list) {
  if (word.empty()) return false;
  for (auto at = list.find(word); at < list.size(); at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

bool has_word(std::span<const AnswerWord> words, std::string_view list) {
  return std::ranges::any_of(words,
                             [&](const AnswerWord& one) { return is_among(one.text, list); });
}

std::span<const AnswerWord> without_article(std::span<const AnswerWord> words) {
  const bool has_article = words.size() > 1 && is_among(words[0].text, "a an the") &&
                           words[1].gap == Gap::kSpace && words[1].kind != WordKind::kSymbol &&
                           !is_among(words[1].text, "major minor flat sharp positive negative");
  return words.subspan(has_article ? 1 : 0);
}

std::string spelling_of(std::span<const AnswerWord> words) {
  std::string spelling;
  for (const AnswerWord& word : without_article(words)) {
    const bool is_possessive = word.text == "s" && word.gap == Gap::kNone;
    spelling += (spelling.empty() || is_possessive ? "" : " ") + word.text;
  }
  return spelling;
}

}  // namespace kgprobe
