#include "text/opening_thought.h"

#include "base/strings.h"

namespace kgprobe {

OpeningThought opening_thought_of(std::string_view reply) {
  const std::string lowered = ascii_lower(reply);
  const std::string_view text = lowered;
  for (const auto& [opener, closer] : kThoughtMarks) {
    if (!trim(text).starts_with(opener)) continue;
    const std::size_t start = text.find(opener) + opener.size();
    const std::size_t end = std::min(text.find(closer, start), text.size());
    return {.end = std::min(end + closer.size(), text.size()),
            .is_open = end == text.size(),
            .has_words = !trim(text.substr(start, end - start)).empty()};
  }
  const std::size_t end = text.find(kThoughtCloser);
  if (end == std::string_view::npos || text.find(kThoughtOpener) < end) return {};
  return {.end = end + kThoughtCloser.size(),
          .has_words = !trim(text.substr(0, end)).empty(),
          .lacks_opener = true};
}

}  // namespace kgprobe
