#include "text/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <stdexcept>

#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

// PCRE2's \s also takes U+180E, which that of Hugging Face's regex engine does not.
std::string with_unicode_spaces(std::string_view pattern) {
  std::string result;
  while (!pattern.empty()) {
    const std::string_view unit = pattern.substr(0, pattern.starts_with('\\') ? 2 : 1);
    pattern.remove_prefix(unit.size());
    if (unit == "\\s" || unit == "\\S") {
      result += unit == "\\s" ? "\\p{White_Space}" : "\\P{White_Space}";
    } else {
      result += unit;
    }
  }
  return result;
}

// \C could end a match inside a character.
constexpr std::uint32_t kPatternOptions = PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C;

PCRE2_SPTR units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

}  // namespace

Regex::Regex(std::string_view pattern, bool is_literal) {
  const std::string source = is_literal ? std::string(pattern) : with_unicode_spaces(pattern);
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_.reset(pcre2_compile(units(source), source.size(),
                            PCRE2_UTF | (is_literal ? PCRE2_LITERAL : kPatternOptions), &error,
                            &offset, nullptr),
              pcre2_code_free);
  if (!code_) throw std::invalid_argument("it has the pattern " + std::string(pattern));
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);  // If this fails, matching is only slower.
}

std::vector<Regex::Part> Regex::partition(std::string_view text) const {
  thread_local const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> kMatch(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  if (!is_valid_utf8(text)) throw std::runtime_error("cannot tokenise text that is not UTF-8");
  std::vector<Part> parts;
  parts.reserve(text.size() / 4);
  std::size_t done = 0;
  while (done < text.size()) {
    const int status = pcre2_match(code_.get(), units(text), text.size(), done,
                                   PCRE2_NOTEMPTY | PCRE2_NO_UTF_CHECK, kMatch.get(), nullptr);
    if (status == PCRE2_ERROR_NOMATCH) break;
    if (status < 0)
      throw InputError(
          "a pattern in tokenizer.json is too costly to match; use the model's original file");
    const PCRE2_SIZE* const span = pcre2_get_ovector_pointer(kMatch.get());
    if (span[0] > done) parts.push_back({text.substr(done, span[0] - done), false});
    parts.push_back({text.substr(span[0], span[1] - span[0]), true});
    done = span[1];
  }
  if (done < text.size()) parts.push_back({text.substr(done), false});
  return parts;
}

}  // namespace kgprobe
