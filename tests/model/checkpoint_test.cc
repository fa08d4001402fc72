#include <cstring>

#include "kgprobe/model/model.h"
#include "support/support.h"

namespace kgprobe {
namespace {

class Checkpoints : public Sandbox {
 public:
  std::string refusal(const std::string& flags = "", int status = 2) const {
    const std::string message =
        fail("kgprobe score -i $QUESTIONS --model m -o out.jsonl " + flags, status);
    EXPECT_FALSE(exists("out.jsonl"));
    return message;
  }
};

TEST_F(Checkpoints, CutOffWeightsAreNamed) {
  copy(tiny_model(), "m");
  for (const char* size : {"-1", "500", "3"}) {
    succeed(std::string("truncate -s ") + size + " m/model.safetensors");
    EXPECT_THAT(refusal(), AllOf(HasSubstr("model.safetensors"), HasSubstr("cut off")));
  }
}

TEST_F(Checkpoints, ShardsFollowTheirIndex) {
  copy(reference_path("tiny_t5/sharded"), "m");
  write("m/consolidated.safetensors", "not to be read");
  succeed("kgprobe score -i $QUESTIONS --limit 1 --model m; truncate -s -9 m/model-00002-*");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("model-00002"), HasSubstr("cut off")));
  succeed("rm m/model-00002-*");
  EXPECT_THAT(refusal(), AllOf(HasSubstr("model-00002"), HasSubstr("missing")));
}

TEST_F(Checkpoints, AnUnknownArchitectureIsNamed) {
  copy(tiny_model(), "m");
  edit_json("m/config.json", [](Json& config) { config["model_type"] = "mamba"; });
  EXPECT_THAT(refusal(), AllOf(HasSubstr("mamba"), HasSubstr("not supported")));
}

TEST_F(Checkpoints, AConfigForOtherWeightsIsRefused) {
  copy(tiny_model(), "m");
  edit_json("m/config.json", [](Json& config) { config["d_kv"] = 11; });
  EXPECT_THAT(refusal(), HasSubstr("config.json implies"));
}

TEST_F(Checkpoints, Float16IsRefusedForItsOverflow) {
  copy(tiny_model(), "m");
  EXPECT_THAT(refusal("--dtype float16"), HasSubstr("overflow"));
}

TEST_F(Checkpoints, AnOverflowNeverReachesAFile) {
  copy(tiny_model(), "m");
  std::string bytes = read("m/model.safetensors");
  std::uint64_t header_size = 0;
  std::memcpy(&header_size, bytes.data(), sizeof header_size);
  const Json header = Json::parse(bytes.substr(sizeof header_size, header_size));
  const std::size_t offset =
      header["encoder.block.0.layer.1.DenseReluDense.wo.weight"]["data_offsets"][0];
  for (const float value : {3e38F, NAN}) {
    std::memcpy(&bytes[sizeof header_size + header_size + offset], &value, sizeof value);
    write("m/model.safetensors", bytes);
    EXPECT_THAT(refusal("", 1), HasSubstr("not a finite number"));
  }
}

TEST_F(Checkpoints, CudaWithoutAGpuSaysSo) {
  copy(tiny_model(), "m");
  EXPECT_THAT(fail("kgprobe score -i $QUESTIONS --model m --device cuda"),
              HasSubstr("needs a GPU"));
}

}  // namespace
}  // namespace kgprobe
