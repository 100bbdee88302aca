# Checks of the CPU kernels that need no Python, so that they can be cross-compiled and run under emulation.
file(GLOB CHECKS CONFIGURE_DEPENDS check_*.cpp)
add_custom_target(cross_checks)

foreach(source IN LISTS CHECKS)
    cmake_path(GET source STEM name)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_compile_definitions(${name} PRIVATE VECTOR_BYTES=16)
    target_link_libraries(${name} PRIVATE cpu_baseline OpenMP::OpenMP_CXX)
    add_dependencies(cross_checks ${name})
    add_test(NAME ${name} COMMAND ${name})
endforeach()

# This check calls functions that the library does not export.
set(CPU ${PROJECT_SOURCE_DIR}/csrc/cpu)
target_sources(check_simd PRIVATE ${CPU}/buffer.cpp ${CPU}/claims.cpp ${CPU}/parallel.cpp)
