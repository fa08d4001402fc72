#pragma once

#include <cstddef>
#include <cstdint>

// Far above real use, so that a wrong or damaged file is refused before it takes the machine's
// memory. docs/questions.md states them.
namespace kgprobe {

constexpr std::size_t kMaxLineBytes = std::size_t{128}
                                      << 20U;  ///< Also of an object on several lines.
constexpr std::size_t kMaxSheetBytes = std::size_t{128} << 20U;  ///< Unpacked.
constexpr std::size_t kMaxCellBytes = std::size_t{16} << 20U;    ///< Of one with several lines.
constexpr std::size_t kMaxSettingsBytes = std::size_t{16} << 20U;
constexpr std::size_t kMaxColumns = 16'384;
constexpr std::size_t kMaxJsonDepth = 1000;
constexpr std::size_t kMaxJsonValues = 10'000'000;
constexpr std::size_t kMaxQuestions = 5'000'000;
constexpr std::size_t kMaxFields = 10'000;
constexpr std::size_t kMaxChoices = 1000;
constexpr std::size_t kMaxPathsPerChoice = 1'000'000;
constexpr std::size_t kMaxYamlValues = 100'000;
constexpr std::size_t kMaxHeaderBytes = 100'000'000;  ///< Of a safetensors file.
constexpr double kMaxParameters = 1e14;
constexpr std::size_t kMaxLayers = 10'000;
constexpr std::size_t kMaxPerHead = 65'536;  ///< Its width, or the distances that it tells apart.

}  // namespace kgprobe
