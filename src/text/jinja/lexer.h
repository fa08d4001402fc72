#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace kgprobe::jinja {

/// The template is wrong, uses what this interpreter lacks, or has raised an error of its own.
class TemplateError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

constexpr int kMaxNesting = 100;

struct Token {
  enum class Kind { kText, kString, kInteger, kName, kSymbol, kEnd };

  Kind kind = Kind::kEnd;
  std::string text{};  ///< The tags' own brackets are symbols: "{{", "}}", "{%" and "%}".
};

/// The tokens of a template, with white space trimmed as transformers configures Jinja to.
class TokenStream {
 public:
  explicit TokenStream(std::string_view source);

  const Token& peek(std::size_t ahead = 0) const;
  Token take();
  /// Whether the next token is this symbol or keyword.
  bool is_at(std::string_view word, std::size_t ahead = 0) const;
  bool accept(std::string_view word);
  void expect(std::string_view word);
  std::string take_name();
  [[noreturn]] void reject_next() const;

  /// Counts one level of nesting while it lives, so that no template can exhaust the stack.
  class Nesting {
   public:
    explicit Nesting(TokenStream& tokens);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --tokens_->depth_; }

   private:
    TokenStream* tokens_;
  };

 private:
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace kgprobe::jinja
