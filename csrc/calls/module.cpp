// The Python module torch_ascend_ops.lib.calls.
#include "module.h"

#include "npu.h"

namespace calls {
namespace {

Object is_capturing(PyObject* device) { return Object(PyBool_FromLong(npu::is_capturing(integer(device)))); }

Object check_torch(PyObject*) {
    torch();
    return Object::shared(Py_None);
}

Object key(PyObject* pair) { return key_of(item(pair, 0), item(pair, 1)); }
Object is_recorded(PyObject* args) { return Object(PyBool_FromLong(may_need_derivative(args))); }
Object is_complex(PyObject* arguments) { return Object(PyBool_FromLong(has_complex(arguments))); }

// Returns a function that calls `function`, and is safe as a kernel while Python shuts down.
Object make_kernel(PyObject* function) {
    return builtin([function = Object::shared(function)](PyObject* args, PyObject* kwargs) {
        return Object(PyObject_Call(function, args, kwargs));
    });
}

template <Object (*function)(PyObject*)>
PyObject* exposed(PyObject*, PyObject* argument) {
    return for_python([&] { return function(argument); });
}

PyMethodDef functions[] = {{"key_of", exposed<key>, METH_VARARGS, nullptr},
                           {"make_replay", exposed<make_replay>, METH_O, nullptr},
                           {"is_capturing", exposed<is_capturing>, METH_O, nullptr},
                           {"check_torch", exposed<check_torch>, METH_NOARGS, nullptr},
                           {"make_kernel", exposed<make_kernel>, METH_O, nullptr},
                           {"may_need_derivative", exposed<is_recorded>, METH_O, nullptr},
                           {"has_complex", exposed<is_complex>, METH_O, nullptr},
                           {"make_complex_switch", exposed<make_complex_switch>, METH_VARARGS, nullptr},
                           {}};

PyModuleDef definition{
    PyModuleDef_HEAD_INIT, "calls", nullptr, 0, functions, nullptr, nullptr, nullptr, nullptr};

}  // namespace
}  // namespace calls

PyMODINIT_FUNC PyInit_calls() { return PyModuleDef_Init(&calls::definition); }
