cmake_minimum_required(VERSION 3.26)
project(torch_ascend_ops LANGUAGES CXX)

option(TORCH_ASCEND_OPS_DEVELOP "Make warnings errors, and add the test-only targets" OFF)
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

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)

# Results must not depend on where the compiler chooses to fuse a multiply and an add.
add_compile_options(-ffp-contract=off -fno-trapping-math -fno-math-errno -Wall -Wextra -Wno-psabi)
if(TORCH_ASCEND_OPS_DEVELOP)
    add_compile_options(-Werror)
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
