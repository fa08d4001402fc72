#include <cairo/cairo.h>
#include <curl/curl.h>
#include <fmt/format.h>
#include <hwy/base.h>
#include <sqlite3.h>
#include <utf8proc.h>
#include <zlib.h>

#include "engine/manifest.h"
#include "kgprobe/model/machine.h"

namespace kgprobe {

std::string version() { return KGPROBE_VERSION; }

Json library_versions() {
  return {{"kgprobe", version()},
          {"libtorch", libtorch_version()},
          {"highway", fmt::format("{}.{}.{}", HWY_MAJOR, HWY_MINOR, HWY_PATCH)},
          {"cairo", cairo_version_string()},

          {"unicode", utf8proc_unicode_version()},
          {"sqlite", sqlite3_libversion()},
          {"libcurl", curl_version_info(CURLVERSION_NOW)->version},
          {"zlib", zlibVersion()}};
}

}  // namespace kgprobe
