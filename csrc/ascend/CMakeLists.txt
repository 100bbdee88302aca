# The kernels for one architecture, CMAKE_ASC_ARCHITECTURES, compiled by CANN. cmake/cann.cmake drives this.
cmake_minimum_required(VERSION 3.24)

# The package defines the language, so it comes before project().
find_package(ASC REQUIRED HINTS $ENV{ASCEND_HOME_PATH}/lib64/cmake)
project(ascend_kernels LANGUAGES ASC CXX)

file(GLOB SOURCES CONFIGURE_DEPENDS */*.asc)
string(REPLACE "dav-" "" ARCH ${CMAKE_ASC_ARCHITECTURES})
set(NAME ascend_${ARCH})

add_library(${NAME} SHARED ${SOURCES})
set_target_properties(${NAME} PROPERTIES LINKER_LANGUAGE ASC)
target_include_directories(${NAME} PRIVATE ${PROJECT_SOURCE_DIR})
# The compiler defines __NPU_ARCH__ only for the device, and launchers are host code.
target_compile_definitions(${NAME} PRIVATE ASCEND_ARCH=${ARCH})
# A tensor without room for a shape takes a third of the stack, of which a core has 32 KiB.
target_compile_definitions(${NAME} PRIVATE K_MAX_SHAPE_DIM=0)
# Without it, each repeat of a call on the 950 waits at a barrier. The simulator refuses a call that needs one.
target_compile_definitions(${NAME} PRIVATE NO_OVERLAP_IN_MULTI_REPEAT)
# The kernels rely on the compiler to order one vector instruction after another.
target_compile_options(${NAME} PRIVATE --npu-arch=${CMAKE_ASC_ARCHITECTURES} --cce-auto-sync=on -fPIC)
