// Stands in for NVRTC, which would take a second of every run. Its "machine code" is the text of
// the entry points. Preload the real one before this library to use that instead.

#include <nvrtc.h>

#include <cstring>
#include <string>

#include "simulated_card/card.h"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// bugprone-reserved-identifier)
struct _nvrtcProgram {
  std::string source;
  std::string log{};
};

namespace {

nvrtcResult size_of(const std::string& text, std::size_t* size) {
  *size = text.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult read(const std::string& text, char* out) {
  std::memcpy(out, text.c_str(), text.size() + 1);
  return NVRTC_SUCCESS;
}

}  // namespace

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/,
                               int /*count*/, const char* const* /*headers*/,
                               const char* const* /*names*/) {
  *program = new _nvrtcProgram{source};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int /*count*/,
                                const char* const* /*options*/) {
  const int capability = kgprobe::simulated::settings().capability;
  if (capability < 75) program->log = "nvrtc: error: invalid value for --gpu-architecture (-arch)";
  if (capability < 80 && program->source.find("Bfloat16") != std::string::npos)
    program->log = "error: bfloat16 requires .target sm_80 or higher";
  return program->log.empty() ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, std::size_t* size) {
  return size_of(program->log, size);
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) { return read(program->log, log); }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) {
  return size_of(program->source, size);
}
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* code) { return read(program->source, code); }

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete std::exchange(*program, nullptr);
  return NVRTC_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// bugprone-reserved-identifier)
