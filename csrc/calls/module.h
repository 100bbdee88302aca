// The functions of the Python module that have files of their own.
#pragma once

#include "python.h"

namespace calls {

// Takes the `_Lookup` of core/cache.py. Returns a function that finds a prepared call and runs it.
Object make_lookup(PyObject* fields);

// Takes the `Replay` of core/cache.py. Returns the prepared call.
Object make_replay(PyObject* fields);

// Takes the arguments of a call on plain tensors.
bool may_need_derivative(PyObject* args);

// Takes (is_plain, run, record). Returns a kernel for the Autograd key. It calls `run` for plain tensors that
// need no derivative, which saves a second trip from the dispatcher to Python, and `record` for all others.
Object make_autograd_kernel(PyObject* functions);

}  // namespace calls
