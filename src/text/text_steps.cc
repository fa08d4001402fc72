#include "text/text_steps.h"

#include <array>
#include <map>
#include <stdexcept>

#include "base/lists.h"
#include "base/strings.h"
#include "text/regex.h"

namespace kgprobe {
namespace {

// GPT-2's, which a ByteLevel step implies.
constexpr std::string_view kByteLevelPattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

Regex read_pattern(const Json& step) {
  const Json& pattern = step.at("pattern");
  const bool is_literal = pattern.contains("String");
  return {pattern.at(is_literal ? "String" : "Regex").get<std::string>(), is_literal};
}

Normaliser read_normalising_step(const Json& step) {
  const std::string type = step.at("type");
  if (type == "Sequence") return read_normaliser(step);
  if (type == "NFC" || type == "NFKC") {
    return [form = type == "NFC" ? Composition::kCanonical : Composition::kCompatible](
               const std::string& text) { return composed(text, form); };
  }
  if (type == "Prepend") {
    return [prefix = step.at("prepend").get<std::string>()](const std::string& text) {
      return text.empty() ? text : prefix + text;
    };
  }
  if (type != "Replace") throw std::invalid_argument("it has the normaliser " + type);
  return [pattern = read_pattern(step),
          content = step.at("content").get<std::string>()](const std::string& text) {
    std::string result;
    for (const Regex::Part& part : pattern.partition(text))
      result += part.is_match ? content : part.text;
    return result;
  };
}

PreTokenizer splitting(const Regex& pattern, const std::string& behaviour,
                       bool is_inverted = false) {
  const bool removes = behaviour == "Removed";
  const bool joins_previous = behaviour == "MergedWithPrevious";
  const bool joins_next = behaviour == "MergedWithNext";
  if (!removes && !joins_previous && !joins_next && behaviour != "Isolated") {
    throw std::invalid_argument("it splits with the behaviour " + behaviour);
  }
  return [=](const Words& words, bool /*opens_text*/) {
    Words result;
    for (const std::string& word : words) {
      std::optional<bool> was_match;
      const std::vector<Regex::Part> parts = pattern.partition(word);
      if (result.empty()) result.reserve(parts.size());
      for (const Regex::Part& part : parts) {
        const bool is_match = part.is_match != is_inverted;
        const bool joins = was_match == !is_match && (is_match ? joins_previous : joins_next);
        if (!removes || !is_match) (joins ? result.back() : result.emplace_back()) += part.text;
        was_match = is_match;
      }
    }
    return result;
  };
}

// Each byte's stand-in: itself if it is printable in Latin-1, else the next unused code from 256
// up.
std::array<std::string, 256> byte_characters() {
  std::array<std::string, 256> characters;
  char32_t unused = 256;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool is_printable = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    characters[byte] = to_utf8(is_printable ? byte : unused++);
  }
  return characters;
}

PreTokenizer byte_level(const Json& step) {
  const bool adds_space = step.at("add_prefix_space");
  const PreTokenizer divide =
      step.value("use_regex", true) ? splitting({kByteLevelPattern, false}, "Isolated") : nullptr;
  return [=, characters = byte_characters()](Words words, bool opens_text) {
    for (std::string& word : words) {
      if (adds_space && !word.starts_with(' ')) word.insert(0, 1, ' ');
    }
    if (divide) words = divide(std::move(words), opens_text);
    for (std::string& word : words) {
      // In place and from the end, since most bytes stand for themselves.
      std::size_t end = 0;
      const std::size_t length = word.size();
      for (const unsigned char byte : word) end += characters[byte].size();
      word.resize(end);
      for (std::size_t i = length; i-- > 0;) {
        const std::string& character = characters[static_cast<unsigned char>(word[i])];
        word[--end] = character.back();
        if (character.size() == 2) word[--end] = character.front();
      }
    }
    return words;
  };
}

PreTokenizer metaspace(const Json& step) {
  const std::string mark = step.at("replacement");
  const std::string scheme =
      step.value("prepend_scheme", step.value("add_prefix_space", true) ? "always" : "never");
  const PreTokenizer divide =
      step.value("split", true) ? splitting({mark, true}, "MergedWithNext") : nullptr;
  return [=](Words words, bool opens_text) {
    for (std::string& word : words) {
      word = replace_all(word, " ", mark);
      const bool is_marked =
          scheme == "always" || (scheme == "first" && opens_text && &word == words.data());
      if (is_marked && !word.starts_with(mark)) word.insert(0, mark);
    }
    return divide ? divide(std::move(words), opens_text) : words;
  };
}

PreTokenizer read_splitting_step(const Json& step) {
  const std::string type = step.at("type");
  if (type == "Sequence") return read_pre_tokenizer(step);
  if (type == "ByteLevel") return byte_level(step);
  if (type == "Metaspace") return metaspace(step);
  if (type == "Split") return splitting(read_pattern(step), step.at("behavior"), step.at("invert"));
  if (type == "Digits")
    return splitting({step.at("individual_digits") == true ? "\\p{N}" : "\\p{N}+", false},
                     "Isolated");
  throw std::invalid_argument("it has the pre-tokenizer " + type);
}

}  // namespace

std::string bytes_of_piece(std::string_view piece) {
  static const auto kBytes = [] {
    std::map<std::string, char, std::less<>> bytes;
    for (const std::string& character : byte_characters()) bytes.emplace(character, bytes.size());
    return bytes;
  }();
  std::string bytes;
  for (std::size_t start = 0, end = 0; start < piece.size(); start = end) {
    next_character(piece, end);
    const auto byte = kBytes.find(piece.substr(start, end - start));
    if (byte != kBytes.end()) bytes += byte->second;
  }
  return bytes;
}

Json steps_of(const Json& stage, std::string_view list_name) {
  if (member(stage, "type") == "Sequence") return member(stage, list_name);
  return stage.is_null() ? Json::array() : Json::array({stage});
}

Normaliser read_normaliser(const Json& description) {
  const auto steps = mapped(steps_of(description, "normalizers"), read_normalising_step);
  return [steps](std::string text) {
    for (const Normaliser& step : steps) text = step(std::move(text));
    return text;
  };
}

PreTokenizer read_pre_tokenizer(const Json& description) {
  const auto steps = mapped(steps_of(description, "pretokenizers"), read_splitting_step);
  return [steps](Words words, bool opens_text) {
    for (const PreTokenizer& step : steps) words = step(std::move(words), opens_text);
    return words;
  };
}

}  // namespace kgprobe
