// The part of the ACL runtime that launchers use.
#pragma once

#include "api/runtime.h"

using aclError = int;
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };

static inline aclError aclrtGetLastError(aclrtLastErrLevel) { return simulator::take_launch_status(); }
