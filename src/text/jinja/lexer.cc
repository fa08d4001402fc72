#include "text/jinja/lexer.h"

#include <algorithm>

#include "base/strings.h"
#include "kgprobe/base/json.h"

namespace kgprobe::jinja {
namespace {

using Kind = Token::Kind;

constexpr auto kNone = std::string_view::npos;
// A chain of operators is evaluated by a recursion as deep as it is long.
constexpr std::size_t kMaxTokensInTag = 1000;
constexpr std::string_view kSpaces = " \t\r\n\f\v";
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kNameCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {}

  std::vector<Token> run() {
    while (read_text()) read_tag();
    tokens_.emplace_back();
    return std::move(tokens_);
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool accept(std::string_view prefix) {
    return rest_.starts_with(prefix) && !take(prefix.size()).empty();
  }

  std::size_t next_tag() const {
    auto at = rest_.find('{');
    while (at != kNone && rest_.substr(at + 1, 1).find_first_of("{%#") == kNone)
      at = rest_.find('{', at + 1);
    return at;
  }

  // Returns whether a tag follows.
  bool read_text() {
    std::string_view text = take(next_tag());
    const char sign = rest_.size() > 2 ? rest_[2] : ' ';
    if (sign == '-') {
      text = trim_end(text, kSpaces);
    } else if (!rest_.empty() && rest_[1] != '{' && sign != '+') {
      const std::string_view unindented = trim_end(text, " \t");
      if (unindented.ends_with('\n') || (unindented.empty() && at_line_start_)) text = unindented;
    }
    if (!text.empty()) tokens_.push_back({Kind::kText, std::string(text)});
    return !rest_.empty();
  }

  void read_tag() {
    const std::string open(take(2));
    if (!accept("-")) accept("+");
    const std::string close = open == "{{" ? "}}" : open.substr(1) + '}';
    char sign = ' ';
    if (open == "{#") {
      const std::string_view comment = take(rest_.find(close));
      if (!comment.empty()) sign = comment.back();
    } else {
      tokens_.push_back({Kind::kSymbol, open});
      read_code(close);
      tokens_.push_back({Kind::kSymbol, close});
      if (!rest_.starts_with(close)) sign = take(1).front();
    }
    if (!accept(close)) throw TemplateError("a tag is not closed");
    at_line_start_ = open != "{{" && sign != '+' && accept("\n");
    if (sign == '-') take(rest_.find_first_not_of(kSpaces));
  }

  void read_code(const std::string& close) {
    int open_braces = 0;
    for (std::size_t count = 0; count < kMaxTokensInTag; ++count) {
      take(rest_.find_first_not_of(kSpaces));
      if (rest_.empty()) throw TemplateError("a tag is not closed");
      const std::size_t signs = rest_.starts_with('-') || rest_.starts_with('+') ? 1 : 0;
      if (open_braces == 0 && rest_.substr(signs).starts_with(close)) return;
      if (rest_.starts_with('{')) ++open_braces;
      if (rest_.starts_with('}')) --open_braces;
      tokens_.push_back(read_token());
    }
    throw TemplateError("a tag is too long");
  }

  Token read_token() {
    const std::string_view first = rest_.substr(0, 1);
    if (first == "'" || first == "\"") return {Kind::kString, read_string()};
    if (contains(kDigits, first))
      return {Kind::kInteger, std::string(take(rest_.find_first_not_of(kDigits)))};
    if (contains(kNameCharacters, first)) {
      return {Kind::kName, std::string(take(rest_.find_first_not_of(kNameCharacters)))};
    }
    for (const char* pair : {"==", "!=", "<=", ">=", "//"}) {
      if (accept(pair)) return {Kind::kSymbol, pair};
    }
    return {Kind::kSymbol, std::string(take(1))};
  }

  std::string read_string() {
    const std::string_view quote = take(1);
    std::string text;
    while (!accept(quote)) {
      if (rest_.empty()) throw TemplateError("a string is not closed");
      text += accept("\\") ? read_escape() : std::string(take(1));
    }
    return text;
  }

  std::string read_escape() {
    constexpr std::string_view kLetters = "ntr\\'\"";
    constexpr std::string_view kMeanings = "\n\t\r\\'\"";
    if (accept("u")) {
      const Json character = Json::parse("\"\\u" + std::string(take(4)) + '"', nullptr, false);
      if (character.is_string()) return character;
    } else if (const auto known = kLetters.find(take(1)); known != kNone) {
      return {kMeanings[known]};
    }
    throw TemplateError("a string has an escape that is not supported");
  }

  std::string_view rest_;
  bool at_line_start_ = true;
  std::vector<Token> tokens_;
};

}  // namespace

TokenStream::TokenStream(std::string_view source) {
  std::string text = replace_all(source, "\r\n", "\n");
  if (text.ends_with('\n')) text.pop_back();
  tokens_ = Lexer(text).run();
}

const Token& TokenStream::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

Token TokenStream::take() {
  if (peek().kind == Kind::kEnd) reject_next();
  return tokens_[next_++];
}

bool TokenStream::is_at(std::string_view word, std::size_t ahead) const {
  const Token& token = peek(ahead);
  return (token.kind == Kind::kName || token.kind == Kind::kSymbol) && token.text == word;
}

bool TokenStream::accept(std::string_view word) {
  if (!is_at(word)) return false;
  ++next_;
  return true;
}

void TokenStream::expect(std::string_view word) {
  if (!accept(word)) reject_next();
}

std::string TokenStream::take_name() {
  if (peek().kind != Kind::kName) reject_next();
  return take().text;
}

void TokenStream::reject_next() const {
  throw TemplateError(peek().kind == Kind::kEnd
                          ? "it ends too early"
                          : "`" + peek().text + "` is not supported where it stands");
}

TokenStream::Nesting::Nesting(TokenStream& tokens) : tokens_(&tokens) {
  if (++tokens_->depth_ > kMaxNesting) throw TemplateError("it is nested too deeply");
}

}  // namespace kgprobe::jinja
