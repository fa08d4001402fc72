#include "base/strings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace kgprobe {
namespace {

constexpr std::string_view kWhiteSpace = " \t\r\n\f\v";
constexpr char32_t kReplacementCharacter = 0xFFFD;

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;  // With no early exit, the loop is vectorised.
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

void append(std::string& text, utf8proc_int32_t character) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(character, bytes.data()));
}

utf8proc_category_t category(char32_t character) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(character));
}

}  // namespace

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kWhiteSpace), text.size()));
  return trim_end(text, kWhiteSpace);
}

std::string_view trim_end(std::string_view text, std::string_view characters) {
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::optional<double> parse_number(std::string_view text) {
  double value = 0;
  const char* const end = std::to_address(text.end());
  const auto parsed = std::from_chars(std::to_address(text.begin()), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string ascii_lower(std::string_view text) {
  std::string result(text);
  for (char& byte : result) {
    if (byte >= 'A' && byte <= 'Z') byte = static_cast<char>(byte - 'A' + 'a');
  }
  return result;
}

std::string lower(std::string_view text) {
  if (is_ascii(text)) return ascii_lower(text);
  std::string result;
  for (std::size_t offset = 0; offset < text.size();) {
    append(result, utf8proc_tolower(static_cast<utf8proc_int32_t>(next_character(text, offset))));
  }
  return result;
}

std::string capitalise(std::string_view text) {
  std::string result;
  if (text.empty()) return result;
  std::size_t offset = 0;
  append(result, utf8proc_toupper(static_cast<utf8proc_int32_t>(next_character(text, offset))));
  return result.append(text.substr(offset));
}

std::string composed(std::string_view text, Composition form) {
  if (is_ascii(text)) return std::string(text);
  const int options =
      UTF8PROC_STABLE | UTF8PROC_COMPOSE | (form == Composition::kCompatible ? UTF8PROC_COMPAT : 0);
  utf8proc_uint8_t* bytes = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(std::to_address(text.begin())),
                   std::ssize(text), &bytes, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  if (size < 0) throw std::runtime_error("cannot normalise text that is not UTF-8");
  return {bytes, bytes + size};
}

bool is_valid_utf8(std::string_view text) {
  return is_ascii(text) || simdjson::validate_utf8(text.data(), text.size());
}

std::string mended_utf8(std::string_view text) {
  std::string mended;
  for (std::size_t at = 0; at < text.size();) mended += to_utf8(next_character(text, at));
  return mended;
}

std::size_t character_count(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

char32_t next_character(std::string_view text, std::size_t& offset) {
  if (offset < text.size() && static_cast<unsigned char>(text[offset]) < 0x80)
    return static_cast<unsigned char>(text[offset++]);
  utf8proc_int32_t character = 0;
  const std::string_view rest = text.substr(offset);
  const std::ptrdiff_t length = utf8proc_iterate(
      reinterpret_cast<const utf8proc_uint8_t*>(rest.data()), std::ssize(rest), &character);
  offset += length > 0 ? length : 1;
  return length > 0 ? static_cast<char32_t>(character) : kReplacementCharacter;
}

std::string to_utf8(char32_t character) {
  std::string text;
  append(text, static_cast<utf8proc_int32_t>(character));
  return text;
}

bool is_white_space(char32_t character) {
  const utf8proc_category_t kind = category(character);
  return (kind >= UTF8PROC_CATEGORY_ZS && kind <= UTF8PROC_CATEGORY_ZP) ||
         (character >= '\t' && character <= '\r') || character == 0x85;
}

std::string_view trim_where(std::string_view text, Ends ends,
                            const std::function<bool(char32_t)>& is_trimmed) {
  const auto is_kept = [&](unsigned char byte) { return byte < 0x80 && !is_trimmed(byte); };
  if (!text.empty() && is_kept(text.front()) && is_kept(text.back())) return text;
  std::size_t start = text.size();
  std::size_t end = 0;
  for (std::size_t at = 0, next = 0; at < text.size(); at = next) {
    if (is_trimmed(next_character(text, next))) continue;
    start = std::min(start, at);
    end = next;
  }
  if (ends != Ends::kStart) text = text.substr(0, end);
  return ends == Ends::kEnd ? text : text.substr(std::min(start, text.size()));
}

std::string_view trim_white_space(std::string_view text, Ends ends) {
  return trim_where(text, ends, is_white_space);
}

bool is_letter(char32_t character) {
  if (character < 0x80) return (character | 0x20U) >= 'a' && (character | 0x20U) <= 'z';
  const utf8proc_category_t kind = category(character);
  return kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_LO;
}

bool is_word_character(char32_t character) {
  const utf8proc_category_t kind = category(character);
  return kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_NO;
}

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t offset = 0; offset < text.size();) {
    const char32_t character = next_character(text, offset);
    const bool is_control = category(character) == UTF8PROC_CATEGORY_CC;
    // cairo and XML refuse Unicode's non-characters.
    const bool is_refused =
        (character & 0xFFFEU) == 0xFFFEU || (character >= 0xFDD0 && character <= 0xFDEF);
    append(result, is_control || is_refused ? ' ' : static_cast<utf8proc_int32_t>(character));
  }
  return result;
}

std::string abridged(std::string_view text, std::size_t most) {
  std::size_t end = 0;
  for (std::size_t shown = 0; shown < most && end < text.size(); ++shown) next_character(text, end);
  return printable(text.substr(0, end)) + (end < text.size() ? "…" : "");
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t substituted = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, substituted}));
    }
  }
  return row.back();
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  return *std::ranges::min_element(
      candidates, {}, [&](const std::string& other) { return edit_distance(word, other); });
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::size_t terminal_width(std::string_view text) {
  std::size_t width = 0;
  for (std::size_t offset = 0; offset < text.size();)
    width += utf8proc_charwidth(static_cast<utf8proc_int32_t>(next_character(text, offset)));
  return width;
}

std::string ordinal(std::size_t number) {
  constexpr std::array kEndings = {"th", "st", "nd", "rd"};
  const bool is_regular = number % 10 > 3 || number % 100 / 10 == 1;
  return std::to_string(number) + kEndings.at(is_regular ? 0 : number % 10);
}

std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) return join(items, "");
  const std::string last = items.back();
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

}  // namespace kgprobe
