# The kernels for real chips, when CANN is found. Its toolchain takes one architecture a project.
include(ExternalProject)

set(KNOWN_ARCHS dav-2201 dav-3510)
string(REGEX MATCHALL "[^,; ]+" ARCHS "$ENV{TORCH_ASCEND_OPS_ARCHS}")
if(NOT ARCHS)
    set(ARCHS ${KNOWN_ARCHS})
endif()
list(REMOVE_DUPLICATES ARCHS)
foreach(arch IN LISTS ARCHS)
    if(NOT arch IN_LIST KNOWN_ARCHS)
        message(FATAL_ERROR "TORCH_ASCEND_OPS_ARCHS may name dav-2201 and dav-3510; got ${arch}")
    endif()
endforeach()

set(CANN "$ENV{ASCEND_HOME_PATH}")
if(NOT CANN)
    if("$ENV{TORCH_ASCEND_OPS_REQUIRE_CANN}")
        message(FATAL_ERROR "TORCH_ASCEND_OPS_REQUIRE_CANN is set, but ASCEND_HOME_PATH is not: "
                            "source CANN's set_env.sh first")
    endif()
    message(STATUS "ASCEND_HOME_PATH is not set: building for the CPU and the simulator only")
    return()
endif()
if(NOT IS_DIRECTORY "${CANN}")
    message(FATAL_ERROR "ASCEND_HOME_PATH names no directory: ${CANN}")
endif()

foreach(arch IN LISTS ARCHS)
    string(REPLACE "dav-" "ascend_" name ${arch})
    ExternalProject_Add(${name}
        SOURCE_DIR ${PROJECT_SOURCE_DIR}/csrc/ascend
        CMAKE_ARGS
            -DCMAKE_BUILD_TYPE=Release
            -DCMAKE_ASC_ARCHITECTURES=${arch}
            -DCMAKE_LIBRARY_OUTPUT_DIRECTORY=${LIBRARY_DIRECTORY}
        BUILD_ALWAYS ON
        INSTALL_COMMAND "")
endforeach()
