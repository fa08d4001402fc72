#include "base/strings.h"
#include "reading/answer_reading.h"
#include "text/opening_thought.h"

namespace kgprobe {
namespace {

std::string outside(std::string_view text, const ThoughtMarks& marks) {
  std::string speech;
  const std::string lowered = ascii_lower(text);
  std::size_t opening = lowered.find(marks.opening);
  std::size_t at = 0;
  for (auto closing = lowered.find(marks.closing); closing != std::string::npos;
       closing = lowered.find(marks.closing, at)) {
    if (opening < closing) {
      speech += text.substr(at, opening - at);
      opening = lowered.find(marks.opening, closing);
    } else {
      speech.clear();
    }
    at = closing + marks.closing.size();
  }
  speech += text.substr(at, opening == std::string::npos ? std::string::npos : opening - at);
  return speech;
}

}  // namespace

std::string without_thoughts(std::string_view response) {
  std::string speech(response);
  for (const ThoughtMarks& marks : kThoughtMarks) speech = outside(speech, marks);
  return std::string(trim_white_space(speech));
}

}  // namespace kgprobe
