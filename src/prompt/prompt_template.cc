#include "prompt/prompt_template.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "kgprobe/base/error.h"

namespace kgprobe {
namespace {

std::string_view PromptParts::* part_named(std::string_view placeholder) {
  if (placeholder == "{question}") return &PromptParts::question;
  if (placeholder == "{choices}") return &PromptParts::choices;
  if (placeholder == "{statement}") return &PromptParts::statement;
  if (placeholder == "{context}") return &PromptParts::context;
  throw InputError(
      fmt::format("\"{}\" is no placeholder; use {{question}}, {{choices}}, {{context}} or "
                  "{{statement}}, and double a brace that is meant as text",
                  placeholder));
}

}  // namespace

PromptTemplate::PromptTemplate(std::string_view text) : pieces_(1) {
  while (!text.empty()) {
    std::size_t length = 1;
    if (text.starts_with("{{") || text.starts_with("}}")) {
      pieces_.back().text += text.front();
      length = 2;
    } else if (text.starts_with('{')) {
      length = std::min(text.find('}'), text.size() - 1) + 1;
      pieces_.back().then = part_named(text.substr(0, length));
      pieces_.emplace_back();
    } else {
      pieces_.back().text += text.front();
    }
    text.remove_prefix(length);
  }
}

bool PromptTemplate::has(std::string_view PromptParts::* part) const {
  return std::ranges::count(pieces_, part, &Piece::then) > 0;
}

std::string PromptTemplate::fill(const PromptParts& parts) const {
  std::string prompt;
  for (const Piece& piece : pieces_) {
    prompt += piece.text;
    if (piece.then != nullptr) prompt += parts.*piece.then;
  }
  return prompt;
}

void check_template(const std::string& text, bool takes_statement) {
  if (trim(text).empty()) throw InputError("it is empty; fill it or remove it");
  if (PromptTemplate(text).has_statement() != takes_statement) {
    throw InputError(takes_statement ? "it has no {statement}; add one"
                                     : "the base prompt has no statement; remove {statement}");
  }
}

}  // namespace kgprobe
