// Whether a call must be recorded for autograd. Asking in Python costs a fifth of a small call.
#include "module.h"
#include "torch.h"

namespace calls {

bool may_need_derivative(PyObject* args) {
    // Without that symbol the answer is yes, which only makes calls slower.
    if (!torch().dual_level || torch().dual_level(0)) return true;
    if (!torch().is_grad_enabled()) return false;
    for (Py_ssize_t i = 0; i < PyTuple_Size(args); ++i) {
        PyObject* const argument = item(args, i);
        if (is_tensor(argument) && Object(PyObject_GetAttr(argument, torch().requires_grad)) == Py_True)
            return true;
    }
    return false;
}

Object make_autograd_kernel(PyObject* functions) {
    return builtin([is_plain = Object::shared(item(functions, 0)), run = Object::shared(item(functions, 1)),
                    record = Object::shared(item(functions, 2))](PyObject* keys_and_args, PyObject* kwargs) {
        const Object args(PyTuple_GetSlice(keys_and_args, 1, PyTuple_Size(keys_and_args)));
        const bool is_direct =
            Object(PyObject_CallFunctionObjArgs(is_plain, item(keys_and_args, 0), nullptr)) == Py_True &&
            !may_need_derivative(args);
        return Object(PyObject_Call(is_direct ? run : record, args, kwargs));
    });
}

}  // namespace calls
