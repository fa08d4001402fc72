// Scores prompts through llama.cpp's API, with each prompt computed once for all its choices, and
// prints the rate and the scores as JSON.
// Usage: kgprobe_llama_peer MODEL.gguf PROMPTS.json PROMPTS_PER_BATCH THREADS
// with-blas|without-blas

#include <llama.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <span>

namespace {

using Ids = std::vector<llama_token>;
using Scores = std::vector<std::vector<double>>;

constexpr int kMaxChoices = 5;
constexpr int kMaxTokens = 256;  // For one prompt with its choices.

struct Prompt {
  Ids ids;
  std::vector<Ids> targets;
};

struct Pick {
  int row = 0;
  llama_token token = 0;
  double* sum = nullptr;
};

int add_token(llama_batch& batch, llama_token token, llama_pos position, int sequence, int copies,
              bool predicts) {
  const int row = batch.n_tokens++;
  batch.token[row] = token;
  batch.pos[row] = position;
  batch.n_seq_id[row] = copies;
  std::iota(batch.seq_id[row], batch.seq_id[row] + copies, sequence);
  batch.logits[row] = predicts ? 1 : 0;
  return row;
}

void add_prompt(llama_batch& batch, const Prompt& prompt, int sequence, std::vector<double>& sums,
                std::vector<Pick>& picks) {
  const auto length = static_cast<int>(prompt.ids.size());
  const auto choices = static_cast<int>(prompt.targets.size());
  int last = 0;
  for (int i = 0; i < length; ++i)
    last = add_token(batch, prompt.ids[i], i, sequence, choices, i + 1 == length);
  sums.assign(choices, 0);
  for (int choice = 0; choice < choices; ++choice) {
    const Ids& target = prompt.targets[choice];
    for (int i = 0; i < std::ssize(target); ++i) {
      const int row =
          i == 0 ? last
                 : add_token(batch, target[i - 1], length + i - 1, sequence + choice, 1, true);
      picks.push_back({row, target[i], &sums[choice]});
    }
  }
}

double log_sum_exp(std::span<const float> logits) {
  const float largest = std::ranges::max(logits);
  double sum = 0;
  for (const float logit : logits) sum += std::exp(logit - largest);
  return largest + std::log(sum);
}

Scores score(llama_context* context, std::span<const Prompt> prompts, int batch_size) {
  const std::size_t vocabulary =
      llama_vocab_n_tokens(llama_model_get_vocab(llama_get_model(context)));
  llama_batch batch = llama_batch_init(batch_size * kMaxTokens, 0, kMaxChoices);
  Scores scores(prompts.size());
  for (std::size_t next = 0; next < prompts.size();) {
    batch.n_tokens = 0;
    std::vector<Pick> picks;
    for (int slot = 0; slot < batch_size && next < prompts.size(); ++slot, ++next) {
      add_prompt(batch, prompts[next], slot * kMaxChoices, scores[next], picks);
    }
    llama_memory_clear(llama_get_memory(context), false);
    if (llama_decode(context, batch) != 0) throw std::runtime_error("llama_decode failed");
    std::map<int, double> totals;
    for (const Pick& pick : picks) {
      const std::span<const float> logits(llama_get_logits_ith(context, pick.row), vocabulary);
      if (!totals.contains(pick.row)) totals[pick.row] = log_sum_exp(logits);
      *pick.sum += logits[pick.token] - totals[pick.row];
    }
  }
  llama_batch_free(batch);
  return scores;
}

std::vector<Prompt> read_prompts(const char* path) {
  std::vector<Prompt> prompts;
  for (const auto& row : nlohmann::json::parse(std::ifstream(path))) {
    const Prompt& prompt = prompts.emplace_back(row.at("prompt_ids"), row.at("target_ids"));
    std::size_t tokens = prompt.ids.size();
    for (const Ids& target : prompt.targets) tokens += target.size();
    if (tokens > kMaxTokens || prompt.targets.size() > kMaxChoices)
      throw std::runtime_error("a prompt is too large");
  }
  return prompts;
}

void run(std::span<char*> arguments) {
  const std::vector<Prompt> prompts = read_prompts(arguments[2]);
  const int batch_size = std::stoi(arguments[3]);
  llama_backend_init();
  ggml_backend_reg* blas = ggml_backend_reg_by_name("BLAS");
  if (blas != nullptr && std::string_view(arguments[5]) == "without-blas")
    ggml_backend_unload(blas);

  llama_model* model = llama_model_load_from_file(arguments[1], llama_model_default_params());
  llama_context_params settings = llama_context_default_params();
  settings.n_ctx = settings.n_batch = settings.n_ubatch = batch_size * kMaxTokens;
  settings.n_seq_max = batch_size * kMaxChoices;
  settings.n_threads = settings.n_threads_batch = std::stoi(arguments[4]);
  settings.kv_unified = true;
  llama_context* context = model == nullptr ? nullptr : llama_init_from_model(model, settings);
  if (context == nullptr) throw std::runtime_error("llama.cpp cannot load the model");

  score(context, std::span(prompts).last(2), batch_size);
  const auto start = std::chrono::steady_clock::now();
  const Scores scores = score(context, prompts, batch_size);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << nlohmann::json{{"rate", static_cast<double>(prompts.size()) / elapsed.count()},
                              {"scores", scores},
                              {"build", llama_print_system_info()}}
            << '\n';
  llama_free(context);
  llama_model_free(model);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 6) return 2;
  try {
    run({argv, static_cast<std::size_t>(argc)});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
