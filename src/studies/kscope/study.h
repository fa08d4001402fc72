#pragma once

#include "engine/study.h"

namespace kgprobe {

Study kscope_study();

}  // namespace kgprobe
