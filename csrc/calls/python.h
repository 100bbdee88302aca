// References, errors and functions of Python, in C++. The build limits the API to the stable ABI.
#pragma once

#include <Python.h>

#include <cstdint>
#include <memory>
#include <new>
#include <stdexcept>
#include <utility>

namespace calls {

// Python's error is set already.
struct PythonError {};

template <class T>
T* checked(T* result) {
    if (!result) throw PythonError{};
    return result;
}

// Owns one reference.
class Object {
public:
    Object() = default;
    explicit Object(PyObject* owned) : object_(checked(owned)) {}
    Object(Object&& other) noexcept : object_(other.release()) {}
    Object& operator=(Object other) noexcept { return std::swap(object_, other.object_), *this; }
    ~Object() { Py_DecRef(object_); }

    static Object shared(PyObject* borrowed) { return Py_IncRef(borrowed), Object(borrowed); }

    operator PyObject*() const { return object_; }
    PyObject* release() { return std::exchange(object_, nullptr); }

private:
    PyObject* object_ = nullptr;
};

inline PyObject* item(PyObject* tuple, Py_ssize_t index) { return checked(PyTuple_GetItem(tuple, index)); }
inline Object attribute(PyObject* object, const char* name) {
    return Object(PyObject_GetAttrString(object, name));
}

inline int64_t integer(PyObject* number) {
    const auto value = reinterpret_cast<intptr_t>(PyLong_AsVoidPtr(number));
    if (value == 0 && PyErr_Occurred()) throw PythonError{};
    return value;
}

class WithoutGil {
public:
    WithoutGil() : state_(PyEval_SaveThread()) {}
    WithoutGil(const WithoutGil&) = delete;
    ~WithoutGil() { PyEval_RestoreThread(state_); }

private:
    PyThreadState* state_;
};

// Runs the body of a function that Python calls, and hands its exceptions to Python.
template <class Body>
PyObject* for_python(const Body& body) {
    try {
        return body().release();
    } catch (const PythonError&) {
    } catch (const std::bad_alloc&) {
        PyErr_SetString(PyExc_MemoryError, "torch_ascend_ops could not allocate memory");
    } catch (const std::exception& error) {
        PyErr_SetString(PyExc_RuntimeError, error.what());
    }
    return nullptr;
}

// A built-in function that owns `callable`, and calls it with the tuple and the dictionary of its arguments.
template <class Callable>
Object builtin(Callable callable) {
    const PyCFunctionWithKeywords call = [](PyObject* self, PyObject* args, PyObject* kwargs) {
        PyObject* const result = for_python(
            [&] { return (*static_cast<Callable*>(PyCapsule_GetPointer(self, nullptr)))(args, kwargs); });
        // While Python shuts down, PyTorch takes no reference to a kernel's result, and aborts if it is
        // freed.
        if (!Py_IsInitialized()) Py_XINCREF(result);
        return result;
    };
    static PyMethodDef method{"prepared", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)),
                              METH_VARARGS | METH_KEYWORDS, nullptr};
    auto owned = std::make_unique<Callable>(std::move(callable));
    const Object capsule(PyCapsule_New(owned.get(), nullptr, [](PyObject* self) {
        delete static_cast<Callable*>(PyCapsule_GetPointer(self, nullptr));
    }));
    owned.release();
    return Object(PyCFunction_NewEx(&method, capsule, nullptr));
}

}  // namespace calls
