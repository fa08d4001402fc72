#include "base/escape.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <map>

#include "base/strings.h"

namespace kgprobe {
namespace {

bool is_in_default_latex_font(char32_t character) {
  constexpr std::u32string_view kLacking = U"ÐðÞþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų";
  return character < 0x7F || (character >= U'À' && character <= U'ž' &&
                              kLacking.find(character) == std::u32string_view::npos);
}

std::string latex_for(char32_t character) {
  // Braces keep a bracket or a star from being read as an option of the \\ before it.
  static const std::map<char32_t, std::string> kSpecial = {{'\\', "\\textbackslash{}"},
                                                           {'{', "\\{"},
                                                           {'}', "\\}"},
                                                           {'$', "\\$"},
                                                           {'&', "\\&"},
                                                           {'#', "\\#"},
                                                           {'_', "\\_"},
                                                           {'%', "\\%"},
                                                           {'~', "\\textasciitilde{}"},
                                                           {'^', "\\textasciicircum{}"},
                                                           {'<', "\\textless{}"},
                                                           {'>', "\\textgreater{}"},
                                                           {'|', "\\textbar{}"},
                                                           {'[', "{[}"},
                                                           {']', "{]}"},
                                                           {'*', "{*}"},
                                                           {'`', "\\textasciigrave{}"},
                                                           {'"', "\\texttt{\\char34}"},
                                                           {U'±', "$\\pm$"},
                                                           {U'×', "$\\times$"},
                                                           {U'−', "$-$"},
                                                           {U'…', "\\dots{}"}};
  if (const auto special = kSpecial.find(character); special != kSpecial.end())
    return special->second;
  if (is_in_default_latex_font(character)) return to_utf8(character);
  return fmt::format(R"({{\ifdefined\Umathcode{{}}{}\else[U+{:04X}]\fi}})", to_utf8(character),
                     static_cast<std::uint32_t>(character));
}

}  // namespace

std::string escape_html(std::string_view text) {
  static const std::map<char, std::string> kEntities = {
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}};
  std::string escaped;
  for (const char byte : printable(text)) {
    const auto entity = kEntities.find(byte);
    escaped += entity == kEntities.end() ? std::string(1, byte) : entity->second;
  }
  return escaped;
}

std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (const char byte : printable(text)) {
    if (contains("\\`*_[]<>|&#~$", std::string_view(&byte, 1))) escaped += '\\';
    escaped += byte;
  }
  return escaped;
}

std::string escape_csv(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, 1, '\'');
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return '"' + replace_all(text, "\"", "\"\"") + '"';
}

std::string escape_latex(std::string_view text) {
  const std::string plain = printable(text);
  std::string escaped;
  for (std::size_t offset = 0; offset < plain.size();) {
    const char32_t character = next_character(plain, offset);
    // Two hyphens would become a dash.
    if (character == '-' && escaped.ends_with('-')) escaped += "{}";
    escaped += latex_for(character);
  }
  return escaped;
}

std::string escape_shell(std::string_view text) {
  return '\'' + replace_all(text, "'", R"('\'')") + '\'';
}

std::string to_base64(std::string_view bytes) {
  std::string encoded((4 * ((bytes.size() + 2) / 3)) + 1, '\0');
  encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                 reinterpret_cast<const unsigned char*>(bytes.data()),
                                 static_cast<int>(bytes.size())));
  return encoded;
}

}  // namespace kgprobe
