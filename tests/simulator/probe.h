// Small kernels that test the simulator. PROBE(name, __vector__) { ... } defines one with its launcher.
#pragma once

#include "common/launch.h"

using namespace AscendC;

constexpr uint32_t kProbeUbBytes = 1024;  // for SIMT

struct ProbeTiling {
    int32_t choice;
    uint32_t count;
};

template <typename T>
void Copy(const LocalTensor<T>& to, const GlobalTensor<T>& from, uint32_t count) {
    DataCopyPad(to, from, DataCopyExtParams(1, count * sizeof(T), 0, 0, 0), {});
}

template <typename T>
void Copy(const GlobalTensor<T>& to, const LocalTensor<T>& from, uint32_t count) {
    DataCopyPad(to, from, DataCopyExtParams(1, count * sizeof(T), 0, 0, 0));
}

struct Probe {
    template <typename T = float>
    static GlobalTensor<T> Global(GM_ADDR address) {
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
        return tensor;
    }

    template <typename T = float, TPosition position = TPosition::VECIN>
    LocalTensor<T> Buffer(uint32_t elements) {
        TBuf<position> buffer;
        pipe.InitBuffer(buffer, elements * sizeof(T));
        return buffer.template Get<T>();
    }

    LocalTensor<float> Ones(uint32_t elements) {
        const LocalTensor<float> tensor = Buffer(elements);
        Duplicate(tensor, 1.0f, elements);
        PipeBarrier<PIPE_V>();
        return tensor;
    }

    template <HardEvent event>
    void Sync() {
        const TEventID id = pipe.FetchEventID(event);
        SetFlag<event>(id);
        WaitFlag<event>(id);
    }

    template <typename T = float>
    LocalTensor<T> Load(uint32_t elements, uint32_t first = 0) {
        const LocalTensor<T> tensor = Buffer<T>(elements);
        Copy(tensor, Global<T>(in)[first], elements);
        Sync<HardEvent::MTE2_V>();
        return tensor;
    }

    template <typename T>
    void Store(const LocalTensor<T>& tensor, uint32_t elements, uint32_t first = 0) {
        Sync<HardEvent::V_MTE3>();
        Copy(Global<T>(out)[first], tensor, elements);
    }

    GM_ADDR in;
    GM_ADDR out;
    int32_t choice;
    uint32_t count;
    TPipe pipe;
};

#define PROBE(name, unit)                                                                                \
    struct name : Probe {                                                                                \
        void Run();                                                                                      \
    };                                                                                                   \
    __global__ unit void name##_kernel(GM_ADDR in, GM_ADDR out, ProbeTiling tiling) {                    \
        name{{in, out, tiling.choice, tiling.count, {}}}.Run();                                          \
    }                                                                                                    \
    ASCEND_EXPORT int ascend_##name(uint32_t cores, void* stream, const ProbeTiling* tiling, GM_ADDR in, \
                                    GM_ADDR out) {                                                       \
        return ASCEND_LAUNCH_SIMT(name##_kernel, cores, kProbeUbBytes, stream, in, out, *tiling);        \
    }                                                                                                    \
    void name::Run()
