// Finds what was prepared for a call, by a key of all that preparing may look at.
#include <cstring>
#include <vector>

#include "npu.h"
#include "torch.h"

namespace calls {
namespace {

class Key {
public:
    explicit Key(PyObject* tensor_type) : tensor_type_(tensor_type) { words_.reserve(64); }

    void add_word(int64_t word) { words_.push_back(word); }

    // For objects that live as long as the process.
    void add_identity(const PyObject* object) { add_word(reinterpret_cast<intptr_t>(object)); }

    void add(PyObject* argument) {
        PyObject* const type = type_of(argument);
        if (type == tensor_type_) return add_tensor(tensor_of(argument));
        if (argument == kNone || type == &PyBool_Type) return add_identity(argument);
        if (type == &PyLong_Type) return add_integer(argument);
        if (type == &PyFloat_Type) return add_real(PyFloat_AsDouble(argument));
        if (type == &PyUnicode_Type) return add_text(argument);
        if (type == &PyList_Type || type == &PyTuple_Type) return add_all(Object(PySequence_Tuple(argument)));
        if (PyObject_IsInstance(argument, tensor_type_) == 1) return add_tensor(tensor_of(argument));
        is_complete_ = false;
    }

    void add_all(PyObject* tuple) {
        const ssize_t count = PyTuple_Size(tuple);
        add_word(count);  // small, unlike an identity
        for (ssize_t i = 0; i < count; ++i) add(item(tuple, i));
    }

    // Bytes, or None for a call that must be checked afresh.
    Object finish() {
        if (!is_complete_) return Object::shared(kNone);
        // Beside tensors on a device, one on the CPU counts as its value.
        for (const Tensor& scalar : has_device_ ? cpu_scalars_ : std::vector<Tensor>()) {
            add_bytes(read(torch().data, scalar), torch().item_bytes(read(torch().dtype, scalar)));
        }
        return Object(PyBytes_FromStringAndSize(reinterpret_cast<char*>(words_.data()), 8 * words_.size()));
    }

private:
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

    void add_text(PyObject* text) {
        ssize_t size;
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

    PyObject* tensor_type_;
    std::vector<int64_t> words_;
    std::vector<Tensor> cpu_scalars_;
    bool is_complete_ = true, has_device_ = false;
};

// The fields of `_Lookup` in core/prepared.py.
struct Lookup {
    explicit Lookup(PyObject* fields)
        : cache(attribute(fields, "cache")),
          miss(attribute(fields, "miss")),
          tensor_type(attribute(fields, "tensor_type")),
          default_dtype(attribute(fields, "default_dtype")),
          thread_state(attribute(fields, "thread_state")),
          identity(integer(attribute(fields, "identity"))),
          runs(integer(attribute(fields, "runs"))) {}

    PyObject* chosen_backend() const {
        const Object open(PyObject_GetAttr(thread_state, choices));
        PyObject* latest = nullptr;
        for (ssize_t position = 0; PyDict_Next(open, &position, nullptr, &latest);) continue;
        return item(latest, 0);
    }

    Object operator()(PyObject* args, PyObject* kwargs) const {
        Key key(tensor_type);
        key.add_word(identity);
        key.add_identity(chosen_backend());
        key.add_identity(Object(PyObject_CallNoArgs(default_dtype)));
        key.add_all(args);
        PyObject *name, *value;
        for (ssize_t position = 0; kwargs && PyDict_Next(kwargs, &position, &name, &value);) {
            key.add(name);
            key.add(value);
        }
        const Object bytes = key.finish();
        PyObject* const known = PyDict_GetItem(cache, bytes);
        Object prepared = known ? Object::shared(known)
                                : Object(PyObject_CallFunctionObjArgs(miss, static_cast<PyObject*>(bytes),
                                                                      args, kwargs, nullptr));
        return runs ? Object(PyObject_Call(prepared, args, kwargs)) : std::move(prepared);
    }

    Object cache, miss, tensor_type, default_dtype, thread_state;
    int64_t identity;
    bool runs;
    Object choices{PyUnicode_InternFromString("choices")};
};

}  // namespace

CALLS_EXPORT PyObject* calls_lookup(PyObject* fields) {
    return for_python([&] { return builtin(Lookup(fields)); });
}

}  // namespace calls
