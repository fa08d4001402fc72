#pragma once

// What the host passes to each kernel. NVRTC compiles this folder, and has no standard library.
// A `void` pointer is to activations, of the type that the kernels were compiled for. Strides count
// elements.
namespace kgprobe::cuda {

using Offset = long long;
using Address = unsigned long long;

constexpr int kWarp = 32;
/// How many neighbouring columns a thread of a row kernel takes at once.
constexpr int kChunk = 8;

/// Adds a block's output to the residual, and normalises the sum. One block for each row.
struct NormArguments {
  static constexpr const char* kName = "Norm";
  static constexpr int kMaxThreads = 256;

  float* rows;
  Offset stride;
  const void* pending;  ///< [rows, width], or null.
  const float* gain;    ///< If null, the sum is only copied.
  const float* bias;    ///< Null for an RMS norm.
  void* out;
  Offset out_stride;
  int width;
  float epsilon;
  bool is_out_float;
};

/// Activates a row's first `width` columns in place. One block for each row.
struct ActivateArguments {
  static constexpr const char* kName = "Activate";
  static constexpr int kMaxThreads = 256;

  void* rows;
  Offset stride;
  int width;
  int activation;
  bool is_gated;  ///< Then they are also multiplied by the next `width`.
};

/// RoPE in place, after an optional norm. A few neighbouring threads for each head.
struct RotateArguments {
  static constexpr const char* kName = "Rotate";
  static constexpr int kMaxThreads = 128;

  void* rows;
  Offset stride;
  const float* angles;
  Offset angle_stride;
  const float* gain;  ///< Or null.
  int row_count;
  int heads;
  int head_width;
  float epsilon;
  float factor;
};

/// Each row's log-softmax at some tokens. One block for each row.
struct PickArguments {
  static constexpr const char* kName = "Pick";
  static constexpr int kMaxThreads = 512;

  const float* logits;     ///< [rows, vocabulary]
  const int* first_picks;  ///< [rows + 1]: where each row's are among `tokens` and `out`.
  const int* tokens;
  float* out;
  int vocabulary;
  float cap;
};

/// A token's place in the KV cache, whose blocks are [layers, 2, capacity, key width].
struct CacheSlot {
  Address block;
  int capacity;
  int row;
};

/// Writes each row's keys and values to its slot. One block for each row.
struct StoreArguments {
  static constexpr const char* kName = "Store";
  static constexpr int kMaxThreads = 128;

  const void* keys;
  const void* values;
  Offset key_stride;
  Offset value_stride;
  const CacheSlot* slots;
  int layer;
  int width;
};

/// Keys that are neighbours in memory and in position, and the query rows that may see them.
struct KeyRun {
  CacheSlot first;  ///< Outside the KV cache, only its row is set.
  int count;
  int position;  ///< The first key's.
  int first_query;
  int end_query;
};

/// The keys that one tile of queries must read: so many, from that run on.
struct TileKeys {
  int first_run;
  int count;
};

/// The grid is tiles by key heads. A tile's members are consecutive pairs of a query row and one of
/// the heads that share the key head, so that a key is read once for all of them.
struct AttendArguments {
  static constexpr const char* kName = "Attend";
  static constexpr int kMaxThreads = 128;
  static constexpr int kMaxTileSize = 64;

  const void* queries;
  Address keys;  ///< This and the next are 0 for the KV cache, whose runs name their blocks.
  Address values;
  void* out;
  Offset query_stride;
  Offset key_stride;
  Offset value_stride;
  Offset out_stride;
  const KeyRun* runs;
  const TileKeys* tiles;
  const int* positions;  ///< For each query row.
  const float* bias;     ///< [heads, 2 * reach + 1], or null.
  int reach;
  int query_rows;
  int tile_size;
  int heads_per_key;
  int head_width;
  int layer;
  int window;
  float score_cap;
  bool is_causal;
  bool is_aligned;  ///< Whether every head of every row starts and ends on 16 bytes.
};

}  // namespace kgprobe::cuda
