// The little of CPython's stable ABI that is needed, declared here so that building takes no Python headers.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <new>
#include <stdexcept>
#include <utility>

#define CALLS_EXPORT extern "C" __attribute__((visibility("default")))

#pragma GCC visibility push(default)
extern "C" {
struct PyObject;
struct PyThreadState;
struct PyMethodDef {
    const char* name;
    PyObject* (*function)(PyObject* self, PyObject* args, PyObject* kwargs);
    int flags;
    const char* doc;
};

extern PyObject _Py_NoneStruct, _Py_TrueStruct, PyBool_Type, PyFloat_Type, PyList_Type, PyLong_Type,
    PyTuple_Type, PyUnicode_Type;
extern PyObject *PyExc_MemoryError, *PyExc_RuntimeError;

void Py_IncRef(PyObject*);
void Py_DecRef(PyObject*);
PyObject* PyBool_FromLong(long);
int PyBytes_AsStringAndSize(PyObject*, char**, ssize_t*);
PyObject* PyBytes_FromStringAndSize(const char*, ssize_t);
PyObject* PyCFunction_NewEx(PyMethodDef*, PyObject* self, PyObject* module);
void* PyCapsule_GetPointer(PyObject*, const char*);
PyObject* PyCapsule_New(void*, const char*, void (*)(PyObject*));
PyObject* PyDict_GetItem(PyObject*, PyObject*);
int PyDict_Next(PyObject*, ssize_t*, PyObject**, PyObject**);
PyObject* PyErr_Occurred();
void PyErr_SetString(PyObject*, const char*);
void PyEval_RestoreThread(PyThreadState*);
PyThreadState* PyEval_SaveThread();
double PyFloat_AsDouble(PyObject*);
long long PyLong_AsLongLongAndOverflow(PyObject*, int*);
void* PyLong_AsVoidPtr(PyObject*);
PyObject* PyObject_Call(PyObject*, PyObject* args, PyObject* kwargs);
PyObject* PyObject_CallFunctionObjArgs(PyObject*, ...);
PyObject* PyObject_CallMethodObjArgs(PyObject*, PyObject* name, ...);
PyObject* PyObject_CallNoArgs(PyObject*);
PyObject* PyObject_GetAttr(PyObject*, PyObject*);
PyObject* PyObject_GetAttrString(PyObject*, const char*);
PyObject* PyObject_GetItem(PyObject*, PyObject*);
int PyObject_IsInstance(PyObject*, PyObject*);
PyObject* PyObject_Type(PyObject*);
PyObject* PySequence_Tuple(PyObject*);
PyObject* PyTuple_GetItem(PyObject*, ssize_t);
PyObject* PyTuple_GetSlice(PyObject*, ssize_t, ssize_t);
PyObject* PyTuple_New(ssize_t);
int PyTuple_SetItem(PyObject*, ssize_t, PyObject*);
ssize_t PyTuple_Size(PyObject*);
const char* PyUnicode_AsUTF8AndSize(PyObject*, ssize_t*);
PyObject* PyUnicode_InternFromString(const char*);
}
#pragma GCC visibility pop

namespace calls {

inline PyObject* const kNone = &_Py_NoneStruct;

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

inline PyObject* item(PyObject* tuple, ssize_t index) { return checked(PyTuple_GetItem(tuple, index)); }
inline bool is_true(PyObject* boolean) { return boolean == &_Py_TrueStruct; }
inline PyObject* type_of(PyObject* object) { return Object(PyObject_Type(object)); }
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
    constexpr int kArgumentsAndKeywords = 3;
    static PyMethodDef method{
        "prepared",
        [](PyObject* self, PyObject* args, PyObject* kwargs) {
            return for_python(
                [&] { return (*static_cast<Callable*>(PyCapsule_GetPointer(self, nullptr)))(args, kwargs); });
        },
        kArgumentsAndKeywords, nullptr};
    auto owned = std::make_unique<Callable>(std::move(callable));
    const Object capsule(PyCapsule_New(owned.get(), nullptr, [](PyObject* self) {
        delete static_cast<Callable*>(PyCapsule_GetPointer(self, nullptr));
    }));
    owned.release();
    return Object(PyCFunction_NewEx(&method, capsule, nullptr));
}

}  // namespace calls
