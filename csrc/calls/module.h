// The functions of the Python module that have files of their own.
#pragma once

#include "python.h"

namespace calls {

// Returns the arguments' part of the key of core/cache.py.
Object key_of(PyObject* args, PyObject* kwargs);

// Takes the arguments of a call on plain tensors.
bool may_need_derivative(PyObject* args);

// Takes the `Replay` of core/cache.py. Returns the prepared call.
Object make_replay(PyObject* fields);

}  // namespace calls
