cmake_minimum_required(VERSION 3.25)
project(splitkey VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Split hot keys, and merge them back exactly")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests and the demo" ON)
endif()
option(SPLITKEY_BENCHMARKS "Build the benchmarks" OFF)
option(SPLITKEY_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(SplitkeyTargets)

add_subdirectory(src)
include(SplitkeyInstall)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  set(splitkey_SCHEMA_IMPORT_DIR "${PROJECT_BINARY_DIR}/generated")
  add_subdirectory(examples)
  add_subdirectory(examples/demo)
endif()
if(SPLITKEY_BENCHMARKS)
  add_subdirectory(bench)
endif()
