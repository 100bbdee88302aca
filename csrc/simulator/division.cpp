// A scalar division by zero, which can fault the core: CANN's runtime lists CCU_DIV0 and CCU_DIV0_FP among
// its errors. Kernels are compiled with -fsanitize=float-divide-by-zero,integer-divide-by-zero, which calls a
// hook before such a division. The hook is defined here, in place of the sanitizer.
#include "core.h"

extern "C" SIMULATOR_API void __ubsan_handle_divrem_overflow(void*, void*, void*) {
    using namespace simulator;
    Core* core = Core::running;
    // The host and SIMT threads do not use the scalar unit.
    if (!core || core->threads) return;
    core->instruction = "a division";
    try {
        fail(Fault::kInstruction, "the scalar unit divides by zero");
    } catch (const std::exception&) {
        core->failure = std::current_exception();
    }
    std::longjmp(*core->escape, 1);
}
