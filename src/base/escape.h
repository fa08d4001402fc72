#pragma once

#include <string>
#include <string_view>

// Each makes any text stay text in one format.
namespace kgprobe {

/// Also for XML, and for an attribute in double quotes. Control characters become spaces.
std::string escape_html(std::string_view text);
std::string escape_markdown(std::string_view text);
/// One field. What a spreadsheet would run as a formula gets a leading apostrophe.
std::string escape_csv(std::string text);
/// Needs no package. Under pdfLaTeX, a character that its fonts lack is shown as its code point.
std::string escape_latex(std::string_view text);
/// One word, in quotes.
std::string escape_shell(std::string_view text);
std::string to_base64(std::string_view bytes);

}  // namespace kgprobe
