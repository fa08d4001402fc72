#include <fmt/format.h>

#include "kgprobe/base/error.h"
#include "knowledge/condition.h"
#include "prompt/prompt_template.h"

namespace kgprobe {

void check_framing(const std::string& name, const std::string& text) {
  if (name.empty() || name.find_first_of(":,@+ \t\n") != std::string::npos ||
      name.starts_with("joined") || name.starts_with("context")) {
    throw InputError(fmt::format(
        "\"{}\" cannot name a framing; use one word with no : , @ or +, that starts with neither "
        "joined nor context",
        name));
  }
  check_template(text, /*takes_statement=*/true);
  if (const PromptTemplate wording(text); wording.has_choices() || wording.has_context())
    throw InputError(
        "a framing's only placeholders are {statement} and {question}; remove the rest");
}

std::string framed(const std::string& framing, std::string_view statement,
                   std::string_view question) {
  return PromptTemplate(framing).fill(
      {.question = question, .choices = "", .statement = statement});
}

Framings::const_iterator framing_in(std::string_view name, const Framings& framings) {
  const std::size_t colon = name.find(':');
  return colon == std::string_view::npos ? framings.end()
                                         : framings.find(std::string(name.substr(0, colon)));
}

}  // namespace kgprobe
