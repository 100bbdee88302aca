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
    using Alias = int32_t(const Tensor*, int64_t, const int64_t*, const int64_t*, int64_t, Tensor**);
    Alias* const alias = library.find<Alias>("aoti_torch__reinterpret_tensor");
    int32_t (*const release)(Tensor*) = library.find<int32_t(Tensor*)>("aoti_torch_delete_tensor_object");
    const int32_t cpu = library.find<int32_t()>("aoti_torch_device_type_cpu")();
    PyObject* const implementation = checked(PyUnicode_InternFromString("_cdata"));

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

// Valid for as long as the Python object is.
inline Tensor tensor_of(PyObject* object) {
    return {reinterpret_cast<void*>(integer(Object(PyObject_GetAttr(object, torch().implementation))))};
}

template <class T>
T read(Torch::Getter<T>* getter, const Tensor& tensor) {
    T value;
    if (getter(&tensor, &value)) throw std::runtime_error("PyTorch could not describe a tensor");
    return value;
}

// A new tensor that keeps the memory of `tensor` alive. It has no Python object, so releasing it takes no
// GIL.
inline Tensor* hold_storage(const Tensor& tensor) {
    const int64_t size = 0, stride = 1;
    Tensor* held;
    if (torch().alias(&tensor, 1, &size, &stride, 0, &held))
        throw std::runtime_error("PyTorch could not view a tensor");
    return held;
}

}  // namespace calls
