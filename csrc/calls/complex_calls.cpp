// Tells complex calls from real ones. Every real product on an NPU pays for this test.
#include "module.h"
#include "torch.h"

namespace calls {

bool has_complex(PyObject* arguments) {
    const Object tuple(PySequence_Tuple(arguments));
    for (Py_ssize_t i = 0, count = PyTuple_Size(tuple); i < count; ++i) {
        PyObject* const argument = item(tuple, i);
        PyTypeObject* const type = Py_TYPE(argument);
        if (type == &PyComplex_Type || (type == &PyList_Type && has_complex(argument))) return true;
        if (is_tensor(argument) && Torch::is_complex(read(torch().dtype, tensor_of(argument)))) return true;
        const bool is_dtype = reinterpret_cast<PyObject*>(type) == torch().dtype_type;
        if (is_dtype && attribute(argument, "is_complex") == Py_True) return true;
    }
    return false;
}

namespace {

// Python's `with`, for a context manager that cannot fail and ignores exceptions.
class With {
public:
    explicit With(PyObject* type) : manager_(PyObject_CallNoArgs(type)) {
        static PyObject* const enter = checked(PyUnicode_InternFromString("__enter__"));
        Object(PyObject_CallMethodObjArgs(manager_, enter, nullptr));
    }

    ~With() {
        static PyObject* const exit = PyUnicode_InternFromString("__exit__");
        PyObject *type, *error, *traceback;
        PyErr_Fetch(&type, &error, &traceback);
        Py_DecRef(PyObject_CallMethodObjArgs(manager_, exit, Py_None, Py_None, Py_None, nullptr));
        PyErr_Restore(type, error, traceback);
    }

private:
    Object manager_;
};

}  // namespace

Object make_complex_switch(PyObject* parts) {
    return builtin([parts = Object::shared(parts)](PyObject* args, PyObject* kwargs) {
        bool is_complex;
        {
            const With without_torch_function(item(parts, 2));
            is_complex = has_complex(args) || (kwargs && has_complex(Object(PyDict_Values(kwargs))));
        }
        return Object(PyObject_Call(item(parts, is_complex ? 0 : 1), args, kwargs));
    });
}

}  // namespace calls
