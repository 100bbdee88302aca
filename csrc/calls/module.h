// The functions of the Python module that have files of their own.
#pragma once

#include "python.h"

namespace calls {

// Returns the arguments' part of the key of core/cache.py.
Object key_of(PyObject* args, PyObject* kwargs);

// Takes the arguments of a call on plain tensors.
bool may_need_derivative(PyObject* args);

// Returns whether a list or tuple has a complex tensor, number or dtype. Torch functions must be off.
bool has_complex(PyObject* arguments);

// Takes a kernel for calls with a complex argument, one for the others, and the context manager that turns
// torch functions off. Returns the kernel that chooses between the two.
Object make_complex_switch(PyObject* parts);

// Takes the `Replay` of core/cache.py. Returns the prepared call.
Object make_replay(PyObject* fields);

}  // namespace calls
