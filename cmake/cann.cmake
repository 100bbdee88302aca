# The kernels for real chips, when CANN is found. Its toolchain takes one architecture a project.
include(ExternalProject)

set(KNOWN_ARCHS dav-2201 dav-3510)
string(REGEX MATCHALL "[^,; ]+" ARCHS "$ENV{TORCH_ASCEND_OPS_ARCHS}")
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

# Of the chips in this machine, if the driver lists any.
function(find_present_archs result)
    execute_process(COMMAND npu-smi info -m OUTPUT_VARIABLE chips ERROR_QUIET TIMEOUT 60)
    string(REGEX MATCHALL "Ascend ?9[15]0" chips "${chips}")
    list(TRANSFORM chips REPLACE ".*910" dav-2201)
    list(TRANSFORM chips REPLACE ".*950" dav-3510)
    list(REMOVE_DUPLICATES chips)
    set(${result} ${chips} PARENT_SCOPE)
endfunction()

function(find_toolkits_archs result)
    foreach(arch IN LISTS KNOWN_ARCHS)
        set(folder ${PROJECT_BINARY_DIR}/probe-${arch})
        execute_process(COMMAND ${CMAKE_CTEST_COMMAND}
            --build-and-test ${PROJECT_SOURCE_DIR}/cmake/probe ${folder} --build-generator ${CMAKE_GENERATOR}
            --build-options -DCMAKE_ASC_ARCHITECTURES=${arch}
            RESULT_VARIABLE status OUTPUT_VARIABLE log ERROR_VARIABLE log)
        if(status EQUAL 0)
            list(APPEND archs ${arch})
        else()
            string(APPEND logs "${log}")
        endif()
    endforeach()
    if(NOT archs)
        message(FATAL_ERROR "The CANN at ${CANN} compiles an empty kernel for none of our chips:\n${logs}")
    endif()
    set(${result} ${archs} PARENT_SCOPE)
endfunction()

if(NOT ARCHS)
    find_present_archs(ARCHS)
endif()
if(NOT ARCHS)
    find_toolkits_archs(ARCHS)
endif()
message(STATUS "Building the AscendC kernels for ${ARCHS}")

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
