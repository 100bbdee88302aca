# What torch_npu links to, and the simulator's launchers under the names of the CANN-built ones.
cmake_minimum_required(VERSION 3.24)
project(acl_stand_in LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Werror)

set(ROOT ${PROJECT_SOURCE_DIR}/../../..)
set(BUILT ${ROOT}/torch_ascend_ops/lib)

add_library(ascendcl SHARED acl_runtime.cpp streams.cpp)
target_include_directories(ascendcl PRIVATE ${ROOT}/csrc/simulator ${ROOT}/csrc/simulator/include
    ${ROOT}/build/host/generated)
target_link_libraries(ascendcl PRIVATE ${BUILT}/libsimulator_runtime.so)

file(TOUCH ${PROJECT_BINARY_DIR}/empty.cpp)
foreach(name hccl acl_op_compiler ge_runner graph acl_tdt_channel)
    add_library(${name} SHARED ${PROJECT_BINARY_DIR}/empty.cpp)
    target_link_libraries(${name} PRIVATE -Wl,--no-as-needed ascendcl)
endforeach()

file(GLOB LIBRARIES RELATIVE ${BUILT} ${BUILT}/libcpu_*.so ${BUILT}/libsimulator_*.so)
foreach(library IN LISTS LIBRARIES)
    string(REPLACE simulator ascend as_if_from_cann ${library})
    file(CREATE_LINK ${BUILT}/${library} ${PROJECT_BINARY_DIR}/${library} SYMBOLIC)
    file(CREATE_LINK ${BUILT}/${library} ${PROJECT_BINARY_DIR}/${as_if_from_cann} SYMBOLIC)
endforeach()
