#include "model/embedder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/strings.h"
#include "model/chat_server.h"

namespace kgprobe {
namespace {

// About 8,000 tokens of English, which is the paper's chunk.
constexpr std::size_t kChunkBytes = 32'000;
constexpr std::size_t kLeastChunkBytes = 200;

// At a space if one is near, and never within a character.
std::size_t middle_of(std::string_view text) {
  std::size_t middle = text.size() / 2;
  if (const auto space = text.rfind(' ', middle); space < middle && space > middle / 2)
    return space;
  while (middle > 1 && (static_cast<unsigned char>(text[middle]) & 0xC0U) == 0x80U) --middle;
  return middle;
}

class ServedEmbedder final : public Embedder {
 public:
  ServedEmbedder(const ServerSpec& server, std::string name, ModelOptions options)
      : client_(server), name_(std::move(name)), options_(std::move(options)) {}

  std::vector<double> embed(std::string_view text) override {
    std::vector<std::vector<double>> vectors;
    if (!trim(text).empty()) add_chunks(text, vectors);
    return mean_direction(vectors);
  }

  std::string cache_scope() const override {
    const std::string subject = "embeddings " + served_subject(client_, name_);
    const auto probe = [this] { return behaviour_now(); };
    return subject + ' ' + recognise(name_, options_, subject, probe(), probe).id;
  }
  std::string name() const override { return name_; }

 private:
  // Scaled so that the tolerance is a tenth of a typical component.
  std::optional<Behaviour> behaviour_now() const {
    constexpr std::size_t kCompared = 16;
    std::vector<double> vector;
    try {
      vector = ask("A bee is an insect.", ServerClient::Purpose::kProbe);
    } catch (const ServerDown&) {
      throw;
    } catch (const std::runtime_error&) {
      return std::nullopt;  // The first real request will say what is wrong.
    }
    const double squares = std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0);
    const double typical = std::sqrt(squares / static_cast<double>(vector.size()));
    Behaviour behaviour{.identity = std::to_string(vector.size())};
    for (std::size_t i = 0; i < std::min(kCompared, vector.size()) && std::isnormal(typical); ++i)
      behaviour.numbers[std::to_string(i)] = vector[i] / typical;
    return behaviour;
  }

  // A server's window cannot be asked for, so a text that it refuses is halved.
  void add_chunks(std::string_view text, std::vector<std::vector<double>>& vectors) const {
    try {
      if (text.size() <= kChunkBytes) {
        vectors.push_back(ask(text, ServerClient::Purpose::kWork));
        return;
      }
    } catch (const RequestRefused& refusal) {
      if (text.size() <= kLeastChunkBytes) {
        throw InputError(fmt::format("{} refused to embed a text ({}); check the `embedder`",
                                     client_.base_url(), refusal.what()));
      }
    }
    const std::size_t middle = middle_of(text);
    add_chunks(text.substr(0, middle), vectors);
    add_chunks(text.substr(middle), vectors);
  }

  std::vector<double> ask(std::string_view text, ServerClient::Purpose purpose) const {
    const Json reply = client_.post(
        "/embeddings",
        {{"model", name_}, {"input", Json::array({text})}, {"encoding_format", "float"}}, purpose);
    const Json& data = member(reply, "data");
    const Json& vector = member(data.is_array() && data.size() == 1 ? data[0] : data, "embedding");
    if (!vector.is_array() || vector.empty() || !std::ranges::all_of(vector, &Json::is_number)) {
      throw std::runtime_error(client_.base_url() + " gave no vector for a text; check the server");
    }
    return vector;
  }

  ServerClient client_;
  std::string name_;
  ModelOptions options_;
};

}  // namespace

std::vector<double> mean_direction(const std::vector<std::vector<double>>& vectors) {
  std::vector<double> mean(vectors.empty() ? 0 : vectors.front().size());
  for (const std::vector<double>& vector : vectors) {
    const double norm =
        std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
    if (vector.size() != mean.size() || !std::isnormal(norm)) {
      throw std::runtime_error("the embedder gave a vector that cannot be used; check its weights");
    }
    for (std::size_t i = 0; i < mean.size(); ++i) {
      mean[i] += vector[i] / norm / static_cast<double>(vectors.size());
    }
  }
  return mean;
}

std::unique_ptr<Embedder> open_embedder(const ModelSpec& spec, const ModelOptions& options) {
  if (spec.server) return std::make_unique<ServedEmbedder>(*spec.server, spec.name, options);
  return load_bert_embedder(spec.name, options);
}

}  // namespace kgprobe
