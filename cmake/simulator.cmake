# The simulator's runtime, and the AscendC sources compiled for the host against it: a library an architecture.
file(GLOB SIMULATOR_SOURCES CONFIGURE_DEPENDS csrc/simulator/*.cpp csrc/simulator/host/*.cpp)

# The planners' costs, as C++ constants.
set(COSTS ${PROJECT_SOURCE_DIR}/torch_ascend_ops/ascend/costs.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${COSTS})
file(READ ${COSTS} COSTS)
string(REGEX MATCHALL "\n[A-Z0-9_]+ = [^#\n]+" COSTS "${COSTS}")
list(TRANSFORM COSTS REPLACE "\n" "\nconstexpr auto ")
file(CONFIGURE OUTPUT generated/costs.h CONTENT "#pragma once\nnamespace simulator::cost {${COSTS};\n}\n")

add_library(simulator_runtime SHARED ${SIMULATOR_SOURCES})
target_include_directories(simulator_runtime PUBLIC csrc/simulator/include ${PROJECT_BINARY_DIR}/generated
    PRIVATE csrc/simulator)
# Kernels reinterpret buffers freely.
target_compile_options(simulator_runtime PUBLIC -fno-strict-aliasing PRIVATE -fopenmp-simd -fwrapv)
target_precompile_headers(simulator_runtime PRIVATE <cmath> [["core.h"]])

# The command compiles programs against these, so they are installed with the libraries.
add_custom_target(simulator_headers ALL COMMAND ${CMAKE_COMMAND} -E copy_directory
    ${PROJECT_SOURCE_DIR}/csrc/simulator/include ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/include)
add_dependencies(simulator_runtime simulator_headers)

# Adds the libraries <name>_2201 and <name>_3510.
function(add_simulated_kernels name)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
    foreach(arch 2201 3510)
        add_library(${name}_${arch} SHARED ${ARGN})
        target_include_directories(${name}_${arch} PRIVATE csrc/ascend)
        target_compile_definitions(${name}_${arch} PRIVATE ASCEND_SIMULATOR ASCEND_ARCH=${arch} __NPU_ARCH__=${arch}
            NO_OVERLAP_IN_MULTI_REPEAT)
        if(CMAKE_CXX_FLAGS_RELEASE MATCHES -O3)
            # A simulation spends its time in the runtime, so -O3 would only make the build slower.
            target_compile_options(${name}_${arch} PRIVATE $<$<CONFIG:Release>:-O2>)
        endif()
        target_link_libraries(${name}_${arch} PRIVATE simulator_runtime)
        set_target_properties(${name}_${arch} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
    endforeach()
    # SIMT threads use plain pointers: this has the compiler report each access to csrc/simulator/pointers.cpp.
    target_compile_options(${name}_3510 PRIVATE -fno-sanitize=all -fsanitize=thread)
    # These report a division by zero to csrc/simulator/division.cpp.
    set(checks float-divide-by-zero,integer-divide-by-zero)
    foreach(arch 2201 3510)
        target_compile_options(${name}_${arch} PRIVATE -fsanitize=${checks} -fsanitize-recover=${checks})
    endforeach()
endfunction()

if(ASCEND_SOURCES)
    # Each of its instructions treats a whole block, so optimising the code between them gains nothing.
    set_source_files_properties(csrc/ascend/qr/blocked.asc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
    add_simulated_kernels(simulator ${ASCEND_SOURCES})
endif()

if(TORCH_ASCEND_OPS_DEVELOP)
    file(GLOB PROBE_SOURCES CONFIGURE_DEPENDS tests/simulator/*.asc)
    add_simulated_kernels(probes ${PROBE_SOURCES})
    foreach(library probes_2201 probes_3510)
        # A probe is a few calls into the runtime, so optimising it gains nothing.
        target_compile_options(${library} PRIVATE -O1)
        set_target_properties(${library} PROPERTIES EXCLUDE_FROM_ALL ON)
        add_dependencies(test_libraries ${library})
    endforeach()
endif()
