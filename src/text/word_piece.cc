#include "text/word_piece.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/json_line.h"
#include "base/strings.h"
#include "kgprobe/base/json.h"
#include "text/tokenizer_file.h"

namespace kgprobe {
namespace {

utf8proc_category_t category_of(char32_t character) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(character));
}

bool is_dropped(char32_t character) {
  if (character == '\t' || character == '\n' || character == '\r') return false;
  return character == 0xFFFD || category_of(character) >= UTF8PROC_CATEGORY_CC;
}

bool is_punctuation(char32_t character) {
  if (character < 0x80) return std::ispunct(static_cast<int>(character)) != 0;
  return category_of(character) >= UTF8PROC_CATEGORY_PC &&
         category_of(character) <= UTF8PROC_CATEGORY_PO;
}

bool is_chinese(char32_t character) {
  constexpr auto kRanges = std::to_array<std::pair<char32_t, char32_t>>({{0x3400, 0x4DBF},
                                                                         {0x4E00, 0x9FFF},
                                                                         {0xF900, 0xFAFF},
                                                                         {0x20000, 0x2A6DF},
                                                                         {0x2A700, 0x2B81F},
                                                                         {0x2B920, 0x2CEAF},
                                                                         {0x2F800, 0x2FA1F}});
  return std::ranges::any_of(kRanges, [&](const auto& range) {
    return character >= range.first && character <= range.second;
  });
}

std::u32string without_accents(char32_t character) {
  std::array<utf8proc_int32_t, 8> parts{};
  const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(character), parts.data(),
                                             parts.size(), UTF8PROC_DECOMPOSE, nullptr);
  std::u32string kept(parts.begin(),
                      parts.begin() + std::clamp<std::ptrdiff_t>(count, 0, parts.size()));
  std::erase_if(kept, [](char32_t part) { return category_of(part) == UTF8PROC_CATEGORY_MN; });
  return kept;
}

}  // namespace

WordPiece::WordPiece(const Path& file) {
  read_tokenizer_file(file, "a tokenizer", "use another embedder", [&] {
    const auto steps = nlohmann::json::parse(checked_for_depth(MappedFile(file).bytes()));
    const nlohmann::json& model = steps.at("model");
    const nlohmann::json& normaliser = steps.at("normalizer");
    if (model.contains("max_input_chars_per_word") && normaliser.at("type") == "BertNormalizer") {
      for (const auto& [piece, id] : model.at("vocab").get_ref<const nlohmann::json::object_t&>())
        pieces_.emplace(piece, token_id_of(id));
      continuation_ = model.at("continuing_subword_prefix");
      longest_word_ = as_count(model.at("max_input_chars_per_word")).value_or(0);
      unknown_id_ = model.at("vocab").at(model.at("unk_token").get<std::string>());
      first_id_ = model.at("vocab").at("[CLS]");
      last_id_ = model.at("vocab").at("[SEP]");
      lowers_ = normaliser.at("lowercase");
      const nlohmann::json& strips = normaliser.at("strip_accents");
      strips_accents_ = strips.is_null() ? lowers_ : strips.get<bool>();
      splits_chinese_ = normaliser.at("handle_chinese_chars");
      if (longest_word_ > 0) return;
    }
    throw std::invalid_argument("it is not BERT's WordPiece");
  });
}

std::vector<std::string> WordPiece::words_of(std::string_view text) const {
  std::vector<std::string> words(1);
  for (std::size_t at = 0; at < text.size();) {
    const char32_t given = next_character(text, at);
    if (is_dropped(given)) continue;
    for (const char32_t part :
         strips_accents_ ? without_accents(given) : std::u32string(1, given)) {
      const bool stands_alone = is_punctuation(part) || (splits_chinese_ && is_chinese(part));
      if (stands_alone || is_white_space(part)) words.emplace_back();
      if (!is_white_space(part)) words.back() += lowers_ ? lower(to_utf8(part)) : to_utf8(part);
      if (stands_alone) words.emplace_back();
    }
  }
  return words;
}

// The longest piece each time; one gap makes the whole word unknown.
void WordPiece::append_pieces(const std::string& word, TokenIds& ids) const {
  const std::size_t before = ids.size();
  std::size_t start = 0;
  std::size_t end = character_count(word) > longest_word_ ? 0 : word.size();
  while (start < end) {
    const auto piece =
        pieces_.find((start > 0 ? continuation_ : "") + word.substr(start, end - start));
    if (piece == pieces_.end()) {
      --end;
    } else {
      ids.push_back(piece->second);
      start = end;
      end = word.size();
    }
  }
  if (start == word.size()) return;
  ids.resize(before);
  ids.push_back(unknown_id_);
}

std::vector<TokenIds> WordPiece::encode_in_chunks(std::string_view text, std::size_t size) const {
  TokenIds ids;
  for (const std::string& word : words_of(text)) append_pieces(word, ids);
  std::vector<TokenIds> chunks;
  for (std::size_t first = 0; first < ids.size(); first += size - 2) {
    TokenIds& chunk = chunks.emplace_back(1, first_id_);
    std::copy_n(&ids[first], std::min(size - 2, ids.size() - first), std::back_inserter(chunk));
    chunk.push_back(last_id_);
  }
  return chunks;
}

}  // namespace kgprobe
