// A subset of AscendC's basic API, for the host. Each call describes its instruction to the runtime
// (api/runtime.h), which checks it, executes it and charges it to the timeline.
#pragma once

#define __host__
#define __gm__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__

#define GM_ADDR __gm__ uint8_t*

#include "api/copy.h"
#include "api/cores.h"
#include "api/cube.h"
#include "api/debug.h"
#include "api/pipe.h"
#include "api/reduce.h"
#include "api/shuffle.h"
#include "api/tensor.h"
#include "api/utilities.h"
#include "api/vector.h"

#ifdef SIMULATOR_COMMAND
#include "api/command_launch.h"
#else
#include "api/library_launch.h"
#endif
