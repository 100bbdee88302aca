# A stand-in for CANN's package: it defines the language ASC, with a compiler that only takes notes.
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
