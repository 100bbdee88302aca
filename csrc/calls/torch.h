// Tensors, read through PyTorch's stable C interface, which needs no headers and fits every release.
#pragma once

#include "python.h"
#include "symbols.h"

namespace calls {

// An at::Tensor is one pointer, and the C interface takes the address of one.
struct Tensor {
    void* implementation;
};

struct Torch {
    template <class T>
    using Getter = int32_t(const Tensor*, T*);

    const Symbols library{"libtorch_cpu.so"};
    Getter<int64_t>* const dim = library.find<Getter<int64_t>>("aoti_torch_get_dim");
    Getter<int64_t*>* const sizes = library.find<Getter<int64_t*>>("aoti_torch_get_sizes");
    Getter<int64_t*>* const strides = library.find<Getter<int64_t*>>("aoti_torch_get_strides");
    Getter<int32_t>* const dtype = library.find<Getter<int32_t>>("aoti_torch_get_dtype");
    Getter<int32_t>* const device_type = library.find<Getter<int32_t>>("aoti_torch_get_device_type");
    Getter<int32_t>* const device_index = library.find<Getter<int32_t>>("aoti_torch_get_device_index");
    Getter<int64_t>* const storage_offset = library.find<Getter<int64_t>>("aoti_torch_get_storage_offset");
    Getter<int64_t>* const storage_bytes = library.find<Getter<int64_t>>("aoti_torch_get_storage_size");
    Getter<void*>* const data = library.find<Getter<void*>>("aoti_torch_get_data_ptr");
    const int32_t cpu = library.find<int32_t()>("aoti_torch_device_type_cpu")();
    bool (*const is_grad_enabled)() = library.find<bool()>("aoti_torch_grad_mode_is_enabled");
    // Python's own record of forward mode misses a level that a compiled graph opens.
    using DualLevel = std::shared_ptr<void>(uint64_t);
    DualLevel* const dual_level =
        library.find_if_present<DualLevel>("_ZN5torch8autograd14ForwardADLevel14try_get_by_idxEm");
    PyObject* const implementation = checked(PyUnicode_InternFromString("_cdata"));
    PyObject* const requires_grad = checked(PyUnicode_InternFromString("requires_grad"));
    PyObject* const tensor_type = attribute(Object(PyImport_ImportModule("torch")), "Tensor").release();
    PyObject* const dtype_type = attribute(Object(PyImport_ImportModule("torch")), "dtype").release();
    PyObject* const layout_type = attribute(Object(PyImport_ImportModule("torch")), "layout").release();
    PyObject* const format_type =
        attribute(Object(PyImport_ImportModule("torch")), "memory_format").release();

    // PyTorch makes one object for each value of these types, and never frees it.
    bool is_constant(const void* type) const {
        return type == dtype_type || type == layout_type || type == format_type;
    }

    static bool is_complex(int32_t dtype) { return dtype >= 8 && dtype <= 10; }

    // By the stable numbers of ScalarType, since torch 2.6 has no function for it. Later ones are all bytes.
    static size_t item_bytes(int32_t dtype) {
        constexpr uint8_t kBytes[] = {1, 1, 2, 4, 8, 2, 4, 8, 4, 8, 16, 1, 1, 1, 4,
                                      2, 1, 1, 1, 1, 1, 1, 2, 1, 1, 1,  1, 2, 4, 8};
        return size_t(dtype) < sizeof kBytes ? kBytes[dtype] : 1;
    }
};

inline const Torch& torch() {
    static const Torch found;
    return found;
}

inline bool is_tensor(PyObject* object) {
    return PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(torch().tensor_type));
}

// Valid for as long as the Python object is. Torch functions must be off, or a mode could give the address of
// a tensor of its own, which is freed at once.
inline Tensor tensor_of(PyObject* object) {
    return {reinterpret_cast<void*>(integer(Object(PyObject_GetAttr(object, torch().implementation))))};
}

template <class T>
T read(Torch::Getter<T>* getter, const Tensor& tensor) {
    T value;
    if (getter(&tensor, &value)) throw std::runtime_error("PyTorch could not describe a tensor");
    return value;
}

}  // namespace calls
