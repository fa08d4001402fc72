#include "model/forward.h"

#include <ATen/ops/empty.h>
#include <fmt/format.h>

#include <algorithm>

#include "model/kernels/rows.h"

namespace kgprobe {

at::Tensor Buffer::block(std::int64_t rows, std::int64_t width, const at::TensorOptions& options) {
  const std::int64_t stride =
      options.device().is_cpu() ? static_cast<std::int64_t>(padded_stride(width)) : width;
  const auto bytes = static_cast<std::int64_t>(rows * stride * options.dtype().itemsize());
  if (!memory_.defined() || memory_.numel() * memory_.element_size() < bytes) {
    memory_.reset();
    // Batches vary a little in size; the spare room spares most of them a fresh allocation.
    memory_ = at::empty({((rows * stride * 5 / 8) + 1) * 2}, options);
  }
  if (memory_.dtype() != options.dtype()) memory_ = memory_.view(options.dtype().toScalarType());
  return memory_.as_strided({rows, width}, {stride, 1});
}

at::Tensor normalise(Kernels& kernels, const Normed& x, Buffer& buffer) {
  at::Tensor out = buffer.block(x.rows.size(0), x.rows.size(1), kernels.activations());
  kernels.normalise(x, out);
  return out;
}

at::Tensor gather(Kernels& kernels, const at::Tensor& table, std::span<const std::int32_t> rows,
                  Buffer& buffer, at::ScalarType type) {
  at::Tensor out = buffer.block(std::ssize(rows), table.size(1), kernels.floats().dtype(type));
  kernels.gather(table, rows, out);
  return out;
}

void CachedRows::add(const KvPath& path, std::int64_t position, std::span<const TokenId> more) {
  extensions.push_back({&path, position, std::ssize(more)});
  for (const TokenId token : more) {
    tokens.push_back(token);
    positions.push_back(static_cast<std::int32_t>(position++));
  }
}

CachedRows extend_paths(std::span<const Feed> feeds, KvCache& cache) {
  // Blocks grow with their reply, so short ones waste little and long ones have few.
  constexpr std::int64_t kLeastBlock = 16;
  constexpr std::int64_t kMaxBlock = 128;
  CachedRows rows;
  for (const Feed& feed : feeds) {
    KvPath& path = feed.sequence->path;
    const std::int64_t count = std::ssize(feed.tokens);
    if (path.empty() || path.back().block.use_count() > 1 ||
        path.back().size + count > path.back().block->capacity()) {
      path.push_back({cache.allocate(
          std::max(count, std::clamp(feed.sequence->decoded, kLeastBlock, kMaxBlock)))});
    }
    rows.add(path, length_of(path), feed.tokens);
    path.back().size += count;
    feed.sequence->decoded += count;
  }
  return rows;
}

void check_tokens(const TokenIds& ids, std::int64_t vocab_size) {
  if (ids.empty()) throw std::invalid_argument("an empty prompt or target cannot be scored");
  for (const TokenId id : ids) {
    if (id >= 0 && id < vocab_size) continue;
    throw InputError(
        fmt::format("token {} is outside the model's vocabulary of {}; use the "
                    "tokenizer and config that belong to these weights",
                    id, vocab_size));
  }
}

void check_requests(std::span<const ScoreRequest> requests, std::int64_t vocab_size) {
  for (const ScoreRequest& request : requests) {
    if (request.targets.empty()) throw std::invalid_argument("a prompt needs a target to score");
    check_tokens(request.prompt, vocab_size);
    for (const TokenIds& target : request.targets) check_tokens(target, vocab_size);
  }
}

}  // namespace kgprobe
