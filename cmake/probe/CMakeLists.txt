# Builds if the CANN toolkit knows CMAKE_ASC_ARCHITECTURES.
cmake_minimum_required(VERSION 3.24)
find_package(ASC REQUIRED HINTS $ENV{ASCEND_HOME_PATH}/lib64/cmake)
project(probe LANGUAGES ASC CXX)

add_library(probe OBJECT empty.asc)
target_compile_options(probe PRIVATE --npu-arch=${CMAKE_ASC_ARCHITECTURES})
