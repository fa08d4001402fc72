#include "report/methods.h"

#include <algorithm>

#include "base/escape.h"
#include "base/lists.h"
#include "base/resources.h"
#include "base/strings.h"

namespace kgprobe {
namespace {

// On both sides of a key. No printable text has it.
constexpr char kCitationMark = '\x1F';

struct Reference {
  std::string key;
  std::string in_words;
  std::string bibtex;
};

// Each entry follows a comment that says how it is cited in words.
const std::vector<Reference>& references() {
  static const std::vector<Reference> kReferences = [] {
    std::vector<Reference> all;
    for (const std::string_view line : split(resource("references.bib"), '\n')) {
      if (line.starts_with("% ")) {
        all.push_back({.key = "", .in_words = std::string(line.substr(2)), .bibtex = ""});
      } else if (!line.empty()) {
        if (line.starts_with('@')) all.back().key = trim_end(line.substr(line.find('{') + 1), ",");
        all.back().bibtex.append(line) += '\n';
      }
    }
    return all;
  }();
  return kReferences;
}

std::string set_paragraph(const std::string& paragraph, std::string (*escape)(std::string_view),
                          std::string (*write)(const Reference&)) {
  std::string text;
  for (bool is_key = false; const std::string_view part : split(paragraph, kCitationMark)) {
    const auto cited = std::ranges::find(references(), part, &Reference::key);
    text += is_key && cited != references().end() ? write(*cited) : escape(part);
    is_key = !is_key;
  }
  return text;
}

std::string cited_in_words(const Reference& one) { return " (" + one.in_words + ')'; }

}  // namespace

std::string cite(const std::string& key) {
  return key.empty() ? "" : kCitationMark + key + kCitationMark;
}

std::string methods_text(const std::string& paragraph) {
  return set_paragraph(paragraph, printable, cited_in_words);
}

std::string methods_markdown(std::span<const std::string> paragraphs) {
  const auto set = [](auto& one) {
    return set_paragraph(one, escape_markdown, cited_in_words) + '\n';
  };
  return join(mapped(paragraphs, set), "\n");
}

std::string methods_latex(std::span<const std::string> paragraphs) {
  std::string text = "% Its references are in methods.bib.\n";
  for (const std::string& paragraph : paragraphs) {
    text += set_paragraph(paragraph, escape_latex,
                          [](const Reference& one) { return "~\\cite{" + one.key + '}'; }) +
            "\n\n";
  }
  return text;
}

std::string methods_bibtex(std::span<const std::string> paragraphs) {
  const std::string all = join({paragraphs.begin(), paragraphs.end()}, "");
  const auto cited =
      filtered(references(), [&](auto& one) { return contains(all, cite(one.key)); });
  return join(mapped(cited, &Reference::bibtex), "\n");
}

}  // namespace kgprobe
