#pragma once

#include "model/cuda/program.h"
#include "model/kernels/attention.h"
#include "model/kernels/kv_cache.h"

// For both, the program must outlive the result.
namespace kgprobe::cuda {

std::unique_ptr<Attention> make_attention(const Program& program, const AttentionPattern& pattern);
/// Each block is an allocation of its own, which attention reads in place.
std::unique_ptr<KvCache> make_kv_cache(const Program& program, const CacheShape& shape);

}  // namespace kgprobe::cuda
