# One library an instruction set, from the same sources. Python picks one at run time.
find_package(OpenMP REQUIRED COMPONENTS CXX)
file(GLOB_RECURSE CPU_SOURCES CONFIGURE_DEPENDS csrc/cpu/*.cpp)

function(add_cpu_library name vector_bytes)
    add_library(cpu_${name} SHARED ${CPU_SOURCES})
    target_include_directories(cpu_${name} PUBLIC ${PROJECT_SOURCE_DIR}/csrc/cpu)
    target_compile_definitions(cpu_${name} PRIVATE VECTOR_BYTES=${vector_bytes})
    target_compile_options(cpu_${name} PRIVATE ${ARGN})
    # Parsing these takes longer than compiling many of our files.
    target_precompile_headers(cpu_${name} PRIVATE <vector> [["claims.h"]] [["tensor.h"]])
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
        # The runtime is not linked: PyTorch's may have another name, and core/libraries.py supplies that one.
        target_compile_options(cpu_${name} PRIVATE ${OpenMP_CXX_FLAGS})
    else()
        target_link_libraries(cpu_${name} PRIVATE OpenMP::OpenMP_CXX)
    endif()
endfunction()

add_cpu_library(baseline 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(AVX2_FLAGS -mavx2 -mfma -mf16c)
    add_cpu_library(avx2 32 ${AVX2_FLAGS})
    add_cpu_library(avx512 64 ${AVX2_FLAGS} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()

# AVX-512's vector width in portable code, so that its blocking is tested where its instructions cannot run.
file(STRINGS /proc/cpuinfo HOST_AVX512 REGEX avx512vl LIMIT_COUNT 1)
if(TORCH_ASCEND_OPS_DEVELOP AND NOT HOST_AVX512)
    # -O1 builds quicker, but cannot see that some arrays are filled before they are read.
    add_cpu_library(wide 64 -O1 -Wno-maybe-uninitialized)
    set_target_properties(cpu_wide PROPERTIES EXCLUDE_FROM_ALL ON)
    add_dependencies(test_libraries cpu_wide)
endif()
