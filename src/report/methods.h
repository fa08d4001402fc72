#pragma once

#include <span>
#include <string>

// Paragraphs for a paper's section on methods. They are plain text, with what `cite` returns.
namespace kgprobe {

/// `key` is in data/references.bib. It brings the space before it, and is empty if the key is.
std::string cite(const std::string& key);

/// With citations such as "(Xiao et al., 2025)".
std::string methods_text(const std::string& paragraph);
std::string methods_markdown(std::span<const std::string> paragraphs);
std::string methods_latex(std::span<const std::string> paragraphs);
/// The entries that they cite.
std::string methods_bibtex(std::span<const std::string> paragraphs);

}  // namespace kgprobe
