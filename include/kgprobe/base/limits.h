#pragma once

#include <cstddef>
#include <cstdint>

// Far above real use, so that a wrong or damaged file is refused before it takes the machine's
// memory. docs/questions.md states them.
namespace kgprobe {

constexpr std::size_t kMostLineBytes = std::size_t{128}
                                       << 20U;  ///< Also of an object on several lines.
constexpr std::size_t kMostSheetBytes = std::size_t{128} << 20U;  ///< Unpacked.
constexpr std::size_t kMostCellBytes = std::size_t{16} << 20U;    ///< Of one with several lines.
constexpr std::size_t kMostSettingsBytes = std::size_t{16} << 20U;
constexpr std::size_t kMostColumns = 16'384;
constexpr std::size_t kMostJsonDepth = 1000;
constexpr std::size_t kMostJsonValues = 10'000'000;
constexpr std::size_t kMostQuestions = 5'000'000;
constexpr std::size_t kMostFields = 10'000;
constexpr std::size_t kMostChoices = 1000;
constexpr std::size_t kMostPathsPerChoice = 1'000'000;
constexpr std::size_t kMostYamlValues = 100'000;
constexpr std::size_t kMostHeaderBytes = 100'000'000;  ///< Of a safetensors file.
constexpr double kMostParameters = 1e14;
constexpr std::size_t kMostLayers = 10'000;
constexpr std::size_t kMostPerHead = 65'536;  ///< Its width, or the distances that it tells apart.

}  // namespace kgprobe
