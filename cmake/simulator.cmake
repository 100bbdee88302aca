# The AscendC sources, compiled for the host against csrc/simulator: one library an architecture.
file(GLOB SIMULATOR_SOURCES CONFIGURE_DEPENDS csrc/simulator/*.cpp)
if(NOT SIMULATOR_SOURCES)
    return()
endif()

set_source_files_properties(${ASCEND_SOURCES} PROPERTIES LANGUAGE CXX)

foreach(arch 2201 3510)
    add_library(simulator_${arch} SHARED ${SIMULATOR_SOURCES} ${ASCEND_SOURCES})
    target_include_directories(simulator_${arch} PRIVATE csrc/simulator csrc/ascend)
    target_compile_definitions(simulator_${arch} PRIVATE ASCEND_SIMULATOR __NPU_ARCH__=${arch})
endforeach()
