// Reads a call's arguments, which takes several microseconds in Python.
#include <cstring>
#include <vector>

#include "module.h"
#include "npu.h"

namespace calls {
namespace {

class Key {
public:
    Key() { words_.reserve(64); }

    void add(PyObject* argument) {
        PyTypeObject* const type = Py_TYPE(argument);
        if (argument == Py_None || type == &PyBool_Type) return add_identity(argument);
        if (type == &PyLong_Type) return add_integer(argument);
        if (type == &PyFloat_Type) return add_real(PyFloat_AsDouble(argument));
        if (type == &PyUnicode_Type) return add_text(argument);
        if (type == &PyList_Type || type == &PyTuple_Type) return add_all(Object(PySequence_Tuple(argument)));
        if (is_tensor(argument)) return add_tensor(tensor_of(argument));
        if (torch().is_constant(type)) return add_identity(argument);
        if (type == &PyComplex_Type) return add_complex(argument);
        is_complete_ = false;
    }

    void add_all(PyObject* tuple) {
        const Py_ssize_t count = PyTuple_Size(tuple);
        add_word(count);  // small, unlike an identity
        for (Py_ssize_t i = 0; i < count; ++i) add(item(tuple, i));
    }

    // Bytes, or None for a call that must be checked afresh.
    Object finish() {
        if (!is_complete_) return Object::shared(Py_None);
        // Beside tensors on a device, one on the CPU counts as its value.
        for (const Tensor& scalar : has_device_ ? cpu_scalars_ : std::vector<Tensor>()) {
            add_bytes(read(torch().data, scalar), torch().item_bytes(read(torch().dtype, scalar)));
        }
        return Object(PyBytes_FromStringAndSize(reinterpret_cast<char*>(words_.data()), 8 * words_.size()));
    }

private:
    void add_word(int64_t word) { words_.push_back(word); }
    void add_identity(const void* immortal) { add_word(reinterpret_cast<intptr_t>(immortal)); }

    void add_bytes(const void* bytes, size_t count) {
        add_word(count);
        const size_t first = words_.size();
        words_.resize(first + (count + 7) / 8);
        if (count) std::memcpy(&words_[first], bytes, count);
    }

    void add_integer(PyObject* number) {
        int overflow;
        add_identity(&PyLong_Type);
        add_word(PyLong_AsLongLongAndOverflow(number, &overflow));
        if (overflow) is_complete_ = false;
    }

    // Bits tell -0.0 from 0.0. The float32 ones follow torch.set_flush_denormal, as a conversion does.
    void add_real(double value) {
        const float narrow = static_cast<float>(value);
        add_identity(&PyFloat_Type);
        add_bytes(&value, sizeof value);
        add_bytes(&narrow, sizeof narrow);
    }

    void add_complex(PyObject* number) {
        add_identity(&PyComplex_Type);
        add_real(PyComplex_RealAsDouble(number));
        add_real(PyComplex_ImagAsDouble(number));
    }

    void add_text(PyObject* text) {
        Py_ssize_t size;
        const char* const bytes = checked(PyUnicode_AsUTF8AndSize(text, &size));
        add_identity(&PyUnicode_Type);
        add_bytes(bytes, size);
    }

    void add_tensor(const Tensor& tensor) {
        const Torch& api = torch();
        const int32_t dtype = read(api.dtype, tensor);
        const int64_t rank = read(api.dim, tensor);
        const int64_t *const sizes = read(api.sizes, tensor), *const strides = read(api.strides, tensor);
        const bool is_cpu = read(api.device_type, tensor) == api.cpu;
        add_word(~(rank << 32 | dtype << 1 | is_cpu));  // negative, unlike an identity
        bool is_empty = false;
        uint64_t last = read(api.storage_offset, tensor);
        for (int64_t axis = 0; axis < rank; ++axis) {
            add_word(sizes[axis]);
            add_word(strides[axis]);
            is_empty |= sizes[axis] == 0;
            last += uint64_t(sizes[axis] - 1) * strides[axis];
        }
        if (!is_empty && last >= read(api.storage_bytes, tensor) / api.item_bytes(dtype))
            is_complete_ = false;

        if (is_cpu) {
            if (rank == 0) cpu_scalars_.push_back(tensor);
        } else {
            add_word(read(api.device_index, tensor));
            add_word(npu::format_of(tensor));
            has_device_ = true;
        }
    }

    std::vector<int64_t> words_;
    std::vector<Tensor> cpu_scalars_;
    bool is_complete_ = true, has_device_ = false;
};

}  // namespace

Object key_of(PyObject* args, PyObject* kwargs) {
    Key key;
    key.add_all(args);
    PyObject *name, *value;
    for (Py_ssize_t position = 0; PyDict_Next(kwargs, &position, &name, &value);) {
        key.add(name);
        key.add(value);
    }
    return key.finish();
}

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

}  // namespace calls
