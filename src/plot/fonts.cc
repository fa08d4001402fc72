#include "plot/fonts.h"

#include <fontconfig/fontconfig.h>

#include <map>
#include <memory>
#include <mutex>

#include "base/strings.h"

namespace kgprobe::plot {
namespace {

constexpr const char* kUsualFamily = "DejaVu Sans";

using Pattern = std::unique_ptr<FcPattern, void (*)(FcPattern*)>;

// Fontconfig ranks having the character above having the family's name.
std::string match_family(char32_t character) {
  const std::unique_ptr<FcCharSet, void (*)(FcCharSet*)> wanted(FcCharSetCreate(),
                                                                FcCharSetDestroy);
  FcCharSetAddChar(wanted.get(), character);
  const Pattern pattern(FcNameParse(reinterpret_cast<const FcChar8*>(kUsualFamily)),
                        FcPatternDestroy);
  FcPatternAddCharSet(pattern.get(), FC_CHARSET, wanted.get());
  FcConfigSubstitute(nullptr, pattern.get(), FcMatchPattern);
  FcDefaultSubstitute(pattern.get());
  FcResult result = FcResultNoMatch;
  const Pattern font(FcFontMatch(nullptr, pattern.get(), &result), FcPatternDestroy);
  FcChar8* family = nullptr;
  if (!font || FcPatternGetString(font.get(), FC_FAMILY, 0, &family) != FcResultMatch)
    return kUsualFamily;
  return reinterpret_cast<const char*>(family);
}

std::string family_for(char32_t character) {
  if (character < 0x100) return kUsualFamily;
  static std::mutex mutex;
  static std::map<char32_t, std::string> matched;
  const std::scoped_lock lock(mutex);
  std::string& family = matched[character];
  if (family.empty()) family = match_family(character);
  return family;
}

}  // namespace

std::vector<FontRun> font_runs(std::string_view text) {
  std::vector<FontRun> runs;
  for (std::size_t offset = 0; offset < text.size();) {
    const char32_t character = next_character(text, offset);
    std::string family = family_for(character);
    if (runs.empty() || runs.back().family != family) runs.push_back({std::move(family), ""});
    runs.back().text += to_utf8(character);
  }
  return runs;
}

}  // namespace kgprobe::plot
