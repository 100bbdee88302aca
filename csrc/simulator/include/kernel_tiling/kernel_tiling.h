// Many programs include this and use none of it. It declares the tiling structs of the high-level libraries,
// which the simulator lacks, so the command names any that a program does use.
#pragma once

#include <cstdint>
