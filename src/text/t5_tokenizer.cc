#include <fmt/format.h>
#include <sentencepiece_processor.h>

#include <stdexcept>

#include "kgprobe/base/error.h"
#include "kgprobe/base/json.h"
#include "kgprobe/base/strings.h"
#include "kgprobe/text/tokenizer.h"
#include "text/unigram_proto.h"

namespace kgprobe {
namespace {

// An ordinary word that fine-tuning has put beside the vocabulary, such as "{".
struct AddedWord {
  std::string text;
  TokenId id = 0;
};

std::vector<AddedWord> read_added_words(const Json& tokenizer) {
  std::vector<AddedWord> words;
  for (const Json& token : member(tokenizer, "added_tokens")) {
    if (member(token, "special") == true || member(token, "content").empty()) continue;
    if (member(token, "single_word") == true) {
      throw std::invalid_argument("it has a single_word added token");
    }
    words.push_back({.text = token.at("content"), .id = token.at("id")});
  }
  return words;
}

class T5Tokenizer final : public Tokenizer {
 public:
  T5Tokenizer(std::string_view model_proto, std::vector<AddedWord> added_words)
      : added_words_(std::move(added_words)) {
    if (!processor_.LoadFromSerializedProto(model_proto).ok()) {
      throw std::invalid_argument("SentencePiece cannot load it");
    }
  }

  TokenIds encode(std::string_view text) const override {
    TokenIds ids;
    while (true) {
      const auto [word, at] = first_added_word(text);
      append_pieces(text.substr(0, at), ids);
      if (word == nullptr) return ids;
      ids.push_back(word->id);
      text.remove_prefix(at + word->text.size());
    }
  }

  std::optional<TokenId> unknown_id() const override { return processor_.unk_id(); }

 private:
  // The leftmost and then the longest.
  std::pair<const AddedWord*, std::size_t> first_added_word(std::string_view text) const {
    const AddedWord* best = nullptr;
    std::size_t best_at = text.size();
    for (const AddedWord& word : added_words_) {
      const std::size_t at = word.text.empty() ? text.size() : text.find(word.text);
      if (at < best_at || (at == best_at && best != nullptr && word.text > best->text)) {
        best = &word;
        best_at = at;
      }
    }
    return {best, best_at};
  }

  void append_pieces(std::string_view text, TokenIds& ids) const {
    std::vector<int> pieces;
    // U+0085 is the one space that transformers splits on and T5's character map leaves alone.
    const auto status = processor_.Encode(replace_all(text, "\u0085", " "), &pieces);
    if (!status.ok()) throw std::runtime_error("cannot tokenise: " + status.ToString());
    ids.insert(ids.end(), pieces.begin(), pieces.end());
  }

  sentencepiece::SentencePieceProcessor processor_;
  std::vector<AddedWord> added_words_;
};

}  // namespace

std::unique_ptr<Tokenizer> load_t5_tokenizer(const Path& file) {
  std::string problem;
  try {
    if (file.extension() != ".json") {
      return std::make_unique<T5Tokenizer>(MappedFile(file).bytes(), std::vector<AddedWord>());
    }
    const Json tokenizer = read_json_object(file);
    return std::make_unique<T5Tokenizer>(unigram_model_proto(tokenizer),
                                         read_added_words(tokenizer));
  } catch (const std::invalid_argument& error) {
    problem = error.what();
  } catch (const Json::exception& error) {
    problem = describe(error);
  }
  throw InputError(
      fmt::format("{} is not a T5 tokenizer that kgprobe can reproduce ({}); save it "
                  "again with transformers' T5Tokenizer",
                  file.string(), problem));
}

}  // namespace kgprobe
