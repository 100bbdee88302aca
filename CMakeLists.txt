cmake_minimum_required(VERSION 3.26)
project(torch_ascend_ops LANGUAGES CXX)

option(TORCH_ASCEND_OPS_DEVELOP "Turn warnings on, and define the test-only targets" OFF)
set(LIBRARY_DIRECTORY ${PROJECT_SOURCE_DIR}/torch_ascend_ops/lib CACHE PATH "Where the libraries are put")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${LIBRARY_DIRECTORY})

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # ccache needs these settings to cache a file that uses a precompiled header.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
        "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

# Results must not depend on where the compiler chooses to fuse a multiply and an add.
add_compile_options(-ffp-contract=off -fno-trapping-math -fno-math-errno -Wno-psabi)
# GCC 12's unroll-and-jam reorders nested loops that move overlapping rows, and gives wrong results.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-loop-unroll-and-jam>)
if(TORCH_ASCEND_OPS_DEVELOP)
    add_compile_options(-Wall -Wextra)
    add_custom_target(test_libraries)  # the default target does not build these
endif()

file(GLOB ASCEND_SOURCES CONFIGURE_DEPENDS csrc/ascend/*/*.asc)

# One module for every Python from 3.10 on. PyTorch's symbols are looked up at run time.
if(NOT CMAKE_CROSSCOMPILING)
    find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.SABIModule)
    file(GLOB CALL_SOURCES CONFIGURE_DEPENDS csrc/calls/*.cpp)
    Python_add_library(calls MODULE USE_SABI 3.10 WITH_SOABI ${CALL_SOURCES})
    target_link_libraries(calls PRIVATE ${CMAKE_DL_LIBS})
endif()

include(cmake/cpu.cmake)
include(cmake/simulator.cmake)
include(cmake/cann.cmake)

if(TORCH_ASCEND_OPS_DEVELOP)
    enable_testing()
    add_subdirectory(tests/cross)
endif()
