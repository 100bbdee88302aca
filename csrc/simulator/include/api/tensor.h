// GlobalTensor and LocalTensor. GlobalTensor has no GetValue or SetValue: scalar access to device memory goes
// through a cache that is not coherent between cores.
#pragma once

#include "api/runtime.h"

namespace AscendC {

template <typename T>
class GlobalTensor {
public:
    void SetGlobalBuffer(T* buffer, uint64_t /*elements*/ = 0) { address_ = buffer; }

    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor moved;
        moved.address_ = reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address_) + offset * sizeof(T));
        return moved;
    }

    T* address_ = nullptr;
};

template <typename T>
class LocalTensor {
public:
    LocalTensor() = default;
    explicit LocalTensor(const simulator::Local& place) : place_(place) {}

    uint64_t GetPhyAddr() const { return simulator::host_address(place_); }

    LocalTensor operator[](uint32_t offset) const {
        return LocalTensor({place_.address + uint64_t{offset} * sizeof(T), place_.end, place_.buffer});
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        return LocalTensor<U>(place_);
    }

    T GetValue(uint32_t offset) const {
        T value;
        simulator::read_local((*this)[offset].place_, &value, sizeof(T));
        return value;
    }

    void SetValue(uint32_t offset, T value) const {
        simulator::write_local((*this)[offset].place_, &value, sizeof(T));
    }

    simulator::Local place_;
};

}  // namespace AscendC
