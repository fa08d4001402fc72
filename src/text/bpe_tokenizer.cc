#include "kgprobe/text/bpe_tokenizer.h"

#include <fmt/format.h>

#include <mutex>
#include <unordered_map>
#include <utility>

#include "base/json_line.h"
#include "base/strings.h"
#include "kgprobe/base/error.h"
#include "text/added_tokens.h"
#include "text/bpe.h"
#include "text/opening_thought.h"
#include "text/text_steps.h"
#include "text/tokenizer_file.h"
#include "text/word_cache.h"

namespace kgprobe {
namespace {

// Made of Unicode's noncharacters. The break goes inside the spelling of a control token; should
// the user's text hold the escape itself, that is doubled.
constexpr std::string_view kEscape = "\uFDD0";
constexpr std::string_view kBreak = "\uFDD0\uFDD1";

std::string unshielded(std::string_view text) {
  std::string result;
  for (auto at = text.find(kEscape); at != std::string_view::npos; at = text.find(kEscape)) {
    result += text.substr(0, at);
    if (!text.substr(at).starts_with(kBreak)) result += kEscape;
    text = text.substr(std::min(at + kBreak.size(), text.size()));
  }
  return result.append(text);
}

TokenIds read_opening_ids(const Json& post_processor) {
  TokenIds ids;
  for (const Json& step : steps_of(post_processor, "processors")) {
    if (step.at("type") == "ByteLevel") continue;
    if (step.at("type") != "TemplateProcessing") {
      throw std::invalid_argument("it has the post-processor " + step.at("type").dump());
    }
    for (const Json& piece : step.at("single")) {
      if (!piece.contains("SpecialToken")) break;
      const std::string name = piece.at("SpecialToken").at("id");
      for (const Json& id : step.at("special_tokens").at(name).at("ids"))
        ids.push_back(token_id_of(id));
    }
  }
  return ids;
}

std::set<TokenId> control_ids_of(const std::vector<AddedToken>& tokens) {
  std::set<TokenId> ids;
  for (const AddedToken& token : tokens) {
    if (!token.is_control) continue;
    if (contains(token.text, kEscape) || contains(token.text, kBreak.substr(kEscape.size())))
      throw std::invalid_argument("a control token has a noncharacter");
    ids.insert(token.id);
  }
  return ids;
}

}  // namespace

struct BpeTokenizer::Pipeline {
  Pipeline(const Json& steps, const nlohmann::json& model)
      : added(read_added_tokens(steps)),
        control_ids(control_ids_of(added)),
        opening_ids(read_opening_ids(member(steps, "post_processor"))),
        normalise(read_normaliser(member(steps, "normalizer"))),
        pre_tokenize(read_pre_tokenizer(member(steps, "pre_tokenizer"))),
        bpe(model, control_ids),
        is_byte_level(contains(member(steps, "pre_tokenizer").dump(), "\"ByteLevel\"")) {
    for (AddedToken token : added) {
      if (token.is_control) controls.add({.text = token.text, .is_control = true});
      if (token.is_normalised) token.text = normalise(token.text);
      (token.is_normalised ? in_normalised_text : in_raw_text).add(token);
    }
  }

  void append_text(const std::string& text, bool opens_text, TokenIds& ids) const {
    const auto encode_words = [&](const std::string& whole, TokenIds& into) {
      for (const std::string& word : pre_tokenize({whole}, opens_text)) {
        words.append(word, into, std::bind_front(&Bpe::encode, &bpe));
      }
    };
    if (opens_text) {
      encode_words(text, ids);
    } else {
      turns.append(text, ids, encode_words);
    }
  }

  // Made at the first use, since scoring never decodes.
  const std::unordered_map<TokenId, std::string>& bytes_by_id() const {
    std::call_once(spelt, [&] {
      for (const auto& [piece, id] : bpe.vocabulary()) {
        spellings[id] = is_byte_level ? bytes_of_piece(piece) : replace_all(piece, "\u2581", " ");
      }
      for (int byte = 0; const TokenId id : bpe.byte_ids())
        spellings[id] = static_cast<char>(byte++);
      for (const AddedToken& token : added) {
        // Without its markers, a thought would pass for the answer.
        const bool marks_thought = opening_thought_of(token.text).end > 0 ||
                                   opening_thought_of(replace_all(token.text, "/", "")).end > 0;
        if (!token.is_control || marks_thought)
          spellings[token.id] = replace_all(token.text, "\u2581", " ");
      }
    });
    return spellings;
  }

  std::vector<AddedToken> added;
  std::set<TokenId> control_ids;
  TokenIds opening_ids;
  Normaliser normalise;
  PreTokenizer pre_tokenize;
  Bpe bpe;
  bool is_byte_level;
  AddedTokenFinder in_raw_text;
  AddedTokenFinder in_normalised_text;
  AddedTokenFinder controls;
  mutable WordCache words;
  // What follows an added token. Every prompt of a chat repeats its system prompt and examples.
  mutable WordCache turns{256, 2048};
  mutable std::once_flag spelt;
  mutable std::unordered_map<TokenId, std::string> spellings;
};

BpeTokenizer::BpeTokenizer(const Path& file) {
  read_tokenizer_file(file, "a tokenizer", "use the model's original file", [&] {
    // Not as a Json, whose ordered keys would make reading a vocabulary quadratic.
    nlohmann::json steps = nlohmann::json::parse(checked_for_depth(MappedFile(file).bytes()));
    const nlohmann::json model = std::move(steps.at("model"));
    pipeline_ = std::make_shared<Pipeline>(Json(steps), model);
  });
}

TokenIds BpeTokenizer::encode(std::string_view text, bool is_markup) const {
  TokenIds ids;
  bool opens_text = true;
  for (const auto& raw : pipeline_->in_raw_text.partition(text, is_markup)) {
    const std::string normalised = raw.id ? "" : pipeline_->normalise(std::string(raw.text));
    const auto parts =
        raw.id ? std::vector{raw} : pipeline_->in_normalised_text.partition(normalised, is_markup);
    for (const auto& part : parts) {
      if (part.id) {
        ids.push_back(*part.id);
      } else {
        pipeline_->append_text(is_markup ? unshielded(part.text) : std::string(part.text),
                               opens_text, ids);
      }
      opens_text = false;
    }
  }
  return ids;
}

TokenIds BpeTokenizer::encode(std::string_view text) const { return encode(text, false); }
TokenIds BpeTokenizer::encode_markup(std::string_view markup) const { return encode(markup, true); }

std::string BpeTokenizer::decode(const TokenIds& ids) const {
  const auto& spellings = pipeline_->bytes_by_id();
  std::string bytes;
  for (const TokenId id : ids) {
    if (const auto found = spellings.find(id); found != spellings.end()) bytes += found->second;
  }
  return mended_utf8(bytes);
}

std::string BpeTokenizer::shield(std::string_view text) const {
  std::string shielded = replace_all(text, kEscape, fmt::format("{0}{0}", kEscape));
  // One control token's spelling may hold or overlap another's, so this goes on until none is left.
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    std::string result;
    for (const auto& part : pipeline_->controls.partition(shielded, true)) {
      std::size_t first_end = 0;
      next_character(part.text, first_end);
      const bool breaks = part.id && first_end < part.text.size();
      result.append(part.text.substr(0, first_end))
          .append(breaks ? kBreak : "")
          .append(part.text.substr(first_end));
      has_changed |= breaks;
      if (part.id && !breaks) {
        throw InputError(fmt::format(
            "\"{}\" is one of the model's control tokens; remove it, or use --format plain",
            part.text));
      }
    }
    shielded = std::move(result);
  }
  return shielded;
}

std::optional<TokenId> BpeTokenizer::unknown_id() const { return pipeline_->bpe.unknown_id(); }
const TokenIds& BpeTokenizer::opening_ids() const { return pipeline_->opening_ids; }
bool BpeTokenizer::is_control(TokenId id) const { return pipeline_->control_ids.contains(id); }

}  // namespace kgprobe
