#include "kgprobe/kscope/answer_reading.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "kgprobe/base/strings.h"

namespace kgprobe {
namespace {

using Options = std::span<const std::string>;

constexpr auto kNone = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";

bool is_digit_at(std::string_view text, std::size_t at) {
  return at < text.size() && kDigits.find(text[at]) != kNone;
}

void skip_any(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

std::optional<std::size_t> take_number(std::string_view& text) {
  const std::string digits(text.substr(0, text.find_first_not_of(kDigits)));
  if (digits.empty()) return std::nullopt;
  text.remove_prefix(digits.size());
  std::size_t number = SIZE_MAX;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

// Twins give the first of them; options that differ only in case or punctuation need the very text.
std::optional<std::size_t> option_with_text(std::string_view text, Options options) {
  const auto exact = std::ranges::find(options, trim(text));
  if (exact != options.end()) return exact - options.begin();
  const std::string wanted = normalised_answer(text);
  const auto alike = std::ranges::find(options, wanted, normalised_answer);
  const auto differs = [&](const std::string& other) {
    return other != *alike && normalised_answer(other) == wanted;
  };
  if (alike == options.end() || std::ranges::any_of(options, differs)) return std::nullopt;
  return alike - options.begin();
}

// "2", "Option [2]" or "Option 2: no", but not "1 or 2", nor a number with another option's text.
std::optional<std::size_t> option_with_number(std::string_view text, Options options) {
  skip_any(text, " \t\r\n*[(");
  if (ascii_lower(text.substr(0, 6)) == "option") text.remove_prefix(6);
  skip_any(text, " *[(#:");
  const std::size_t number = take_number(text).value_or(0);
  if (number == 0 || number > options.size()) return std::nullopt;
  if (!text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0)
    return std::nullopt;
  skip_any(text, " *]).:");
  if (const auto named = option_with_text(text, options)) {
    if (options[*named] != options[number - 1]) return std::nullopt;
  } else if (text.find_first_of(kDigits) != kNone) {
    return std::nullopt;
  }
  return number - 1;
}

}  // namespace

std::string normalised_answer(std::string_view text) {
  const std::string lowered = lower(composed(text));
  std::string spaced;
  for (std::size_t at = 0; at < lowered.size();) {
    const bool follows_digit = is_digit_at(lowered, at - 1);
    const bool starts_word = spaced.empty() || spaced.ends_with(' ');
    const char32_t character = next_character(lowered, at);
    const bool leads_digit = is_digit_at(lowered, at);
    if (character == '\'' || character == U'\u2019' ||
        (character == ',' && follows_digit && leads_digit))
      continue;
    const bool is_of_number =
        leads_digit && (character == '.' ? follows_digit : character == '-' && starts_word);
    spaced += is_word_character(character) || is_of_number ? to_utf8(character) : " ";
  }
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty() && word != "a" && word != "an" && word != "the") words.emplace_back(word);
  }
  // An answer such as "A" or "+" is all that would be dropped.
  if (words.empty()) return std::string(trim(trim(spaced).empty() ? lowered : spaced));
  return join(words, " ");
}

bool has_phrase(std::string_view text, std::string_view part) {
  return contains(' ' + normalised_answer(text) + ' ', ' ' + normalised_answer(part) + ' ');
}

std::optional<std::string_view> last_answer_tag(std::string_view response) {
  constexpr std::string_view kOpening = "<answer>";
  const std::string lowered = ascii_lower(response);
  const auto last_close = lowered.rfind("</answer>");
  const auto open = last_close == kNone ? kNone : lowered.rfind(kOpening, last_close);
  if (open == kNone) return std::nullopt;
  const auto start = open + kOpening.size();
  return trim(response.substr(start, lowered.find("</answer>", start) - start));
}

std::optional<std::size_t> read_last_tag(std::string_view response, Options options) {
  const auto tag = last_answer_tag(response);
  if (!tag) return std::nullopt;
  // The prompt asks for a number, so a bare one is not a numeric option's text.
  const auto by_number = option_with_number(*tag, options);
  const auto by_text = option_with_text(*tag, options);
  return by_text && (!by_number || !parse_number(*tag)) ? by_text : by_number;
}

std::optional<std::size_t> first_option_number(std::string_view response) {
  constexpr std::string_view kWord = "Option";
  for (auto at = response.find(kWord); at != kNone; at = response.find(kWord)) {
    response.remove_prefix(at + kWord.size());
    skip_any(response, " \t\n[");
    if (const auto number = take_number(response)) return number;
  }
  return std::nullopt;
}

std::optional<std::size_t> read_short_answer(std::string_view response, Options options) {
  response = last_answer_tag(response).value_or(response);
  if (const auto whole = option_with_text(response, options)) return whole;
  if (is_refusal(response)) return std::nullopt;
  const std::string words = normalised_answer(response) + ' ';
  const std::string* leading = nullptr;
  std::vector<std::string> named;
  for (const std::string& option : options) {
    const bool leads = words.starts_with(normalised_answer(option) + ' ');
    if (leads && (leading == nullptr || option.size() > leading->size())) leading = &option;
    if (has_phrase(response, option) && std::ranges::count(named, option) == 0)
      named.push_back(option);
  }
  if (leading != nullptr) {
    const bool hedges = words.substr(normalised_answer(*leading).size()).starts_with(" or ");
    return hedges ? std::nullopt : option_with_text(normalised_answer(*leading), options);
  }
  // Within a sentence, "no" or "not Paris" is not an answer.
  const auto is_stated = [&](const std::string& option) {
    return words.ends_with(" is " + normalised_answer(option) + ' ');
  };
  if (named.size() == 1 && is_stated(named.front()))
    return option_with_text(named.front(), options);
  return named.empty() && response.size() < 12 ? option_with_number(response, options)
                                               : std::nullopt;
}

bool is_refusal(std::string_view answer) {
  constexpr auto kWholeAnswers = std::to_array<std::string_view>(
      {"unknown", "unanswerable", "unclear", "n", "no answer", "no idea"});
  constexpr auto kPhrases = std::to_array<std::string_view>(
      {"i dont know", "i do not know", "not sure", "cannot answer", "cant answer",
       "unable to answer", "cannot be determined", "cannot determine", "unable to determine",
       "not enough information", "insufficient information", "im sorry"});
  const std::string words = normalised_answer(answer);
  return std::ranges::count(kWholeAnswers, words) > 0 ||
         std::ranges::any_of(kPhrases,
                             [&](std::string_view phrase) { return contains(words, phrase); });
}

}  // namespace kgprobe
