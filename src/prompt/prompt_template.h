#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kgprobe {

struct PromptParts {
  std::string_view question;
  std::string_view choices;
  std::string_view statement{};
  std::string_view context{};
};

/// Text with the placeholders {question}, {choices}, {context} and {statement}; {{ and }} are
/// literal braces. It is filled in one pass, so a placeholder inside the user's text stays text.
class PromptTemplate {
 public:
  /// Throws InputError for any other placeholder.
  explicit PromptTemplate(std::string_view text);

  bool has_statement() const { return has(&PromptParts::statement); }
  bool has_context() const { return has(&PromptParts::context); }
  bool has_choices() const { return has(&PromptParts::choices); }
  std::string fill(const PromptParts& parts) const;

 private:
  struct Piece {
    std::string text;
    std::string_view PromptParts::* then = nullptr;
  };

  bool has(std::string_view PromptParts::* part) const;

  std::vector<Piece> pieces_;
};

/// Throws InputError unless the text is a template that has a {statement} just if it should.
void check_template(const std::string& text, bool takes_statement);

}  // namespace kgprobe
