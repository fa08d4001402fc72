#include <sentencepiece_processor.h>

#include <algorithm>
#include <functional>
#include <map>
#include <stdexcept>

#include "base/strings.h"
#include "text/added_tokens.h"
#include "text/tokenizer_file.h"
#include "text/unigram.h"
#include "text/word_cache.h"

namespace kgprobe {
namespace {

constexpr std::string_view kWordMark = "\u2581";

bool is_plain_character(char byte) { return (byte >= ' ' && byte <= '~') || byte == '\n'; }

class T5Tokenizer final : public Tokenizer {
 public:
  T5Tokenizer(std::string_view model_proto, const std::vector<AddedToken>& added) {
    if (!load(model_proto)) throw std::invalid_argument("SentencePiece cannot load it");
    unigram_ = Unigram(processor_.unk_id());
    for (int id = 0; id < processor_.GetPieceSize(); ++id) {
      if (processor_.IsControl(id) || processor_.IsUnknown(id)) continue;
      unigram_.add_piece(processor_.IdToPiece(id), id, processor_.GetScore(id));
    }
    for (const AddedToken& token : added) {
      added_.add(token);
      added_texts_[token.id] = token.is_control ? "" : token.text;
    }
    splits_at_spaces_ =
        normalise(" a  b\nc ") == "\u2581a\u2581b\u2581c" && normalise("a") == "\u2581a";
  }

  TokenIds encode(std::string_view text) const override {
    TokenIds ids;
    for (const auto& part : added_.partition(text, /*finds_controls=*/false)) {
      if (part.id) {
        ids.push_back(*part.id);
      } else {
        append_pieces(part.text, ids);
      }
    }
    return ids;
  }

  std::string decode(const TokenIds& ids) const override {
    std::string text;
    for (const TokenId id : ids) {
      if (const auto added = added_texts_.find(id); added != added_texts_.end()) {
        text += added->second;
      } else if (id < processor_.GetPieceSize() && !processor_.IsControl(id) &&
                 !processor_.IsUnknown(id)) {
        text += processor_.IdToPiece(id);
      }
    }
    return replace_all(text, kWordMark, " ");
  }

  std::optional<TokenId> unknown_id() const override { return processor_.unk_id(); }

 private:
  bool load(std::string_view model_proto) try {
    return processor_.LoadFromSerializedProto(model_proto).ok();
  } catch (const std::exception&) {
    return false;  // Its trie throws, rather than report, on a piece that starts with NUL.
  }

  std::string normalise(std::string_view text) const {
    std::string normalised;
    // U+0085 is the one space that transformers splits on and T5's character map leaves alone.
    const auto status = processor_.Normalize(replace_all(text, "\u0085", " "), &normalised);
    if (!status.ok()) throw std::runtime_error("cannot tokenise: " + status.ToString());
    return normalised;
  }

  template <typename Action>
  void for_each_word(std::string_view text, const Action& action) const {
    const std::string normalised = normalise(text);
    for (std::string_view rest = normalised; !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(kWordMark, 1));
      action(word);
      rest.remove_prefix(word.size());
    }
  }

  void append_pieces(std::string_view text, TokenIds& ids) const {
    if (splits_at_spaces_ && std::ranges::all_of(text, is_plain_character)) {
      append_plain(text, ids);
      return;
    }
    for_each_word(text, [&](std::string_view word) {
      words_.append(word, ids, std::bind_front(&Unigram::encode, &unigram_));
    });
  }

  // Normalising takes most of the time, so these words are remembered as they were before it. They
  // cannot be mistaken for normalised ones, which start with the mark.
  void append_plain(std::string_view text, TokenIds& ids) const {
    const auto encode_word = [&](std::string_view raw, TokenIds& into) {
      for_each_word(raw, [&](std::string_view word) { unigram_.encode(word, into); });
    };
    for (std::size_t start = 0, end = 0; start < text.size(); start = ++end) {
      while (end < text.size() && text[end] > ' ') ++end;
      if (end > start) words_.append(text.substr(start, end - start), ids, encode_word);
    }
  }

  sentencepiece::SentencePieceProcessor processor_;
  Unigram unigram_{0};
  AddedTokenFinder added_;
  std::map<TokenId, std::string> added_texts_;
  bool splits_at_spaces_ = false;
  mutable WordCache words_;
};

}  // namespace

std::unique_ptr<Tokenizer> load_t5_tokenizer(const Path& file) {
  constexpr std::string_view kRemedy = "save it again with transformers' T5Tokenizer";
  return read_tokenizer_file(file, "a T5 tokenizer", kRemedy, [&] {
    if (file.extension() != ".json") {
      return std::make_unique<T5Tokenizer>(MappedFile(file).bytes(), std::vector<AddedToken>());
    }
    const Json tokenizer = read_json_object(file);
    return std::make_unique<T5Tokenizer>(unigram_model_proto(tokenizer),
                                         read_added_tokens(tokenizer));
  });
}

}  // namespace kgprobe
