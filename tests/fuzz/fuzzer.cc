// libFuzzer's entry points. An input is a case's name on one line, and then a file's bytes. Any
// crash, hang or exception but an InputError is a finding.
#include <array>
#include <cstring>

#include "base/json_line.h"
#include "base/log.h"
#include "base/random.h"
#include "base/strings.h"
#include "fuzz/cases.h"
#include "kgprobe/base/error.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);
// NOLINTEND(readability-identifier-naming)

namespace kgprobe::fuzz {
namespace {

void run_case(const Case& one, const std::string& bytes) {
  const std::string original(std::filesystem::exists(one.file) ? MappedFile(one.file).bytes() : "");
  overwrite(one.file, bytes);
  try {
    one.read(bytes);
  } catch (const InputError& error) {
    log_error(error.what());
  }
  overwrite(one.file, original);
}

// A walk down that may stop at any level, so that a vocabulary does not draw all the changes.
Json& some_part(Json& value, Random& random) {
  if (!value.is_structured() || value.empty() || random.below(6) == 0) return value;
  return some_part(*std::next(value.begin(), random.below(value.size())), random);
}

// Changes to bytes seldom leave JSON valid, and so seldom reach the code behind the parser.
void change_part(Json& whole, Random& random) {
  static const Json kOdd = Json::parse(R"([null, true, false, 0, 1, 2, 3, -1, 0.5, 1000, 65536,
      16777216, 2147483648, 9007199254740992, 18446744073709551615, -9223372036854775808, 1e308,
      -1e308, 1e-320, "", " ", "x", "none", "\u0000", "{", [], {}, [[]], [null], [0], [""], [{}]])");
  const Json other = some_part(whole, random);
  Json& part = some_part(whole, random);
  const std::uint64_t kind = random.below(6);
  if (kind == 0 && part.is_structured() && !part.empty()) {
    part.erase(std::next(part.begin(), random.below(part.size())));
  } else if (kind == 1 && part.is_array() && !part.empty()) {
    part.push_back(Json(part.back()));
  } else if (kind == 2 && part.is_string()) {
    std::string text = part;
    const std::size_t size = text.size();
    text.resize(size + 16);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
    part = text;
  } else {
    part = kind == 3 ? other : kOdd[random.below(kOdd.size())];
  }
}

// Nothing if the chosen line is not JSON.
std::optional<std::string> with_changed_json(std::string_view text, Random& random) {
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  const std::string_view line = lines[random.below(lines.size())];
  try {
    Json value = parse_json_line(line);
    change_part(value, random);
    return std::string(text).replace(line.data() - text.data(), line.size(), dumped(value));
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace
}  // namespace kgprobe::fuzz

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier)

// The libraries are not instrumented, so their containers would seem to overflow.
extern "C" const char* __asan_default_options() { return "detect_container_overflow=0"; }

// Each keeps a few blocks from its first use until the process ends.
extern "C" const char* __lsan_default_suppressions() { return "leak:libomp\nleak:libfontconfig"; }

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(data, data + size);
  const std::size_t end = input.find('\n');
  const auto found = kgprobe::fuzz::cases().find(input.substr(0, end));
  if (end == std::string::npos || found == kgprobe::fuzz::cases().end()) return -1;
  kgprobe::fuzz::run_case(found->second, input.substr(end + 1));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::size_t start = input.find('\n') + 1;
  if (start >= most) return size;
  kgprobe::Random random(seed);
  const auto changed = random.below(4) > 0
                           ? kgprobe::fuzz::with_changed_json(input.substr(start), random)
                           : std::nullopt;
  if (!changed || start + changed->size() > most)
    return start + LLVMFuzzerMutate(data + start, size - start, most - start);
  std::ranges::copy(*changed, data + start);
  return start + changed->size();
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
