#include <openssl/evp.h>

#include <set>
#include <stdexcept>

#include "base/strings.h"
#include "text/text_steps.h"
#include "text/tokenizer_file.h"
#include "text/unigram.h"

namespace kgprobe {
namespace {

// The three wire types that sentencepiece_model.proto needs here. Linking its generated classes
// would tie the build to one version of protobuf and Abseil.
class Message {
 public:
  Message& integer(int field, std::uint64_t value) {
    varint(field << 3);
    varint(value);
    return *this;
  }

  Message& bytes(int field, std::string_view value) {
    varint((field << 3) | 2);
    varint(value.size());
    wire_ += value;
    return *this;
  }

  Message& real(int field, float value) {
    varint((field << 3) | 5);
    wire_.append(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
  }

  const std::string& wire() const { return wire_; }

 private:
  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) wire_.push_back(static_cast<char>(value | 0x80));
    wire_.push_back(static_cast<char>(value));
  }

  std::string wire_;
};

// Field and enumerator numbers from sentencepiece_model.proto.
constexpr int kModelPieces = 1;
constexpr int kModelNormalizer = 3;
constexpr int kPieceText = 1;
constexpr int kPieceScore = 2;
constexpr int kPieceType = 3;
constexpr int kNormalizerCharsmap = 2;
constexpr int kNormalPiece = 1;
constexpr int kUnknownPiece = 2;
constexpr int kControlPiece = 3;

std::string decode_base64(const std::string& text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  const auto padding = static_cast<int>(text.size() - trim_end(text, "=").size());
  if (size < padding) throw std::invalid_argument("its character map is damaged");
  bytes.resize(size - padding);
  return bytes;
}

std::string read_charsmap(const Json& tokenizer) {
  std::string charsmap;
  for (const Json& step : steps_of(member(tokenizer, "normalizer"), "normalizers")) {
    const Json& type = member(step, "type");
    const bool only_tidies_spaces =
        type == "Strip" ||
        (type == "Replace" && member(member(step, "pattern"), "Regex") == " {2,}");
    if (type == "Precompiled") {
      charsmap = decode_base64(step.at("precompiled_charsmap"));
    } else if (!only_tidies_spaces) {
      throw std::invalid_argument("it has the normaliser " + type.dump());
    }
  }
  return charsmap;
}

void check_pipeline(const Json& tokenizer) {
  const Json& model = member(tokenizer, "model");
  if (!member(model, "vocab").is_array() || member(model, "byte_fallback") == true) {
    throw std::invalid_argument("its model is not a plain Unigram");
  }
  for (const Json& step : steps_of(member(tokenizer, "pre_tokenizer"), "pretokenizers")) {
    const bool marks_every_word = member(step, "type") == "Metaspace" &&
                                  member(step, "prepend_scheme") != "never" &&
                                  member(step, "add_prefix_space") != false;
    if (!marks_every_word && member(step, "type") != "WhitespaceSplit") {
      throw std::invalid_argument("it has the pre-tokenizer " + step.dump());
    }
  }
}

}  // namespace

std::string unigram_model_proto(const Json& tokenizer) {
  check_pipeline(tokenizer);
  std::set<std::size_t> control_ids;
  for (const Json& token : member(tokenizer, "added_tokens")) {
    if (member(token, "special") == true) control_ids.insert(token_id_of(token.at("id")));
  }

  Message proto;
  const Json& vocabulary = tokenizer.at("model").at("vocab");
  const std::size_t unknown_id = token_id_of(tokenizer.at("model").at("unk_id"));
  for (std::size_t id = 0; id < vocabulary.size(); ++id) {
    const int known_type = control_ids.contains(id) ? kControlPiece : kNormalPiece;
    Message piece;
    piece.bytes(kPieceText, vocabulary[id].at(0).get_ref<const std::string&>())
        .real(kPieceScore, vocabulary[id].at(1))
        .integer(kPieceType, id == unknown_id ? kUnknownPiece : known_type);
    proto.bytes(kModelPieces, piece.wire());
  }
  proto.bytes(kModelNormalizer,
              Message().bytes(kNormalizerCharsmap, read_charsmap(tokenizer)).wire());
  return proto.wire();
}

}  // namespace kgprobe
