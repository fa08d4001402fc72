#pragma once

namespace kgprobe {

enum class Activation { kRelu, kGelu, kGeluTanh, kSilu };

}  // namespace kgprobe
