// GlobalTensor, LocalTensor, and tensors at addresses of the kernel's own choosing.
#pragma once

#include "api/runtime.h"

namespace simulator {

template <typename T>
constexpr uint64_t bytes_of(uint64_t elements) {
    return std::is_same_v<T, AscendC::int4b_t> ? elements / 2 : elements * sizeof(T);
}

}  // namespace simulator

namespace AscendC {

template <typename T>
T ReadGmByPassDCache(const T* address) {
    static_assert(std::is_integral_v<T>, "ReadGmByPassDCache takes only integers");
    T value;
    simulator::read_global(address, &value, sizeof(T), false);
    return value;
}

template <typename T>
void WriteGmByPassDCache(T* address, T value) {
    simulator::write_global(address, &value, sizeof(T));
}

template <typename T>
class GlobalTensor {
public:
    void SetGlobalBuffer(T* buffer, uint64_t elements = 0) {
        place_.address = buffer;
        size_ = elements;
    }

    void SetL2CacheHint(CacheMode mode) { place_.cached = mode != CacheMode::CACHE_MODE_DISABLE; }
    uint64_t GetSize() const { return size_; }

    T* GetPhyAddr(uint64_t offset = 0) const {
        return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(place_.address) +
                                    simulator::bytes_of<T>(offset));
    }

    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor moved = *this;
        moved.SetGlobalBuffer(GetPhyAddr(offset), size_ > offset ? size_ - offset : 0);
        return moved;
    }

    T GetValue(uint64_t offset) const {
        T value;
        simulator::read_global(GetPhyAddr(offset), &value, sizeof(T), true);
        return value;
    }

    void SetValue(uint64_t offset, T value) const { WriteGmByPassDCache(GetPhyAddr(offset), value); }

    simulator::Global place_{};

private:
    uint64_t size_ = 0;
};

template <typename T>
class LocalTensor {
public:
    LocalTensor() = default;
    explicit LocalTensor(const simulator::Local& place) : place_(place) {}
    LocalTensor(TPosition position, uint32_t address, uint32_t elements)
        : place_(simulator::place_tensor(position, address, simulator::bytes_of<T>(elements))) {}

    uint64_t GetPhyAddr(uint32_t offset = 0) const { return simulator::host_address((*this)[offset].place_); }
    uint32_t GetSize() const { return size_ ? size_ : (place_.end - place_.address) / sizeof(T); }
    void SetSize(uint32_t elements) { size_ = elements; }

    LocalTensor operator[](uint32_t offset) const {
        return LocalTensor({place_.address + simulator::bytes_of<T>(offset), place_.end, place_.buffer});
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

private:
    uint32_t size_ = 0;
};

template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
    static constexpr TPosition kPositions[] = {TPosition::VECCALC, TPosition::A1,  TPosition::A2,
                                               TPosition::B2,      TPosition::CO1, TPosition::C2};
    static constexpr TPosition kUsual = kPositions[static_cast<int>(hardware)];

public:
    template <TPosition position, typename T, uint32_t size = 0>
    LocalTensor<T> Alloc(uint32_t elements = size) {
        const LocalTensor<T> tensor(position, next_, elements);
        next_ += simulator::bytes_of<T>(elements);
        return tensor;
    }

    template <typename T, uint32_t size = 0>
    LocalTensor<T> Alloc(uint32_t elements = size) {
        return Alloc<kUsual, T>(elements);
    }

    uint32_t GetCurAddr() const { return next_; }

private:
    uint32_t next_ = 0;
};

}  // namespace AscendC

namespace simulator {

template <typename T>
Operand operand(const AscendC::LocalTensor<T>& tensor, int64_t block_stride = 1, int64_t repeat_stride = 8) {
    return {&tensor.place_, type_of<T>(), block_stride, repeat_stride};
}

}  // namespace simulator
