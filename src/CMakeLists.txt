find_package(hwy REQUIRED)
splitkey_library(types base algebra types)
target_link_libraries(splitkey_types PRIVATE hwy::hwy)
# The kernels keep vectors in classes, which the size-less vectors of these targets do not allow.
target_compile_definitions(splitkey_types PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

if(NOT SPLITKEY_WIRE)
  return()
endif()
if(NOT TARGET CapnProto::capnp)  # Debian's package cannot be found twice
  find_package(CapnProto REQUIRED)
endif()
file(GLOB schemas CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/types/*.capnp")
set(CAPNPC_SRC_PREFIX "${PROJECT_SOURCE_DIR}/types")
set(CAPNPC_OUTPUT_DIR "${PROJECT_BINARY_DIR}/generated/splitkey/schema")
file(MAKE_DIRECTORY "${CAPNPC_OUTPUT_DIR}")
foreach(schema IN LISTS schemas)
  configure_file("${schema}" "${CAPNPC_OUTPUT_DIR}" COPYONLY)
endforeach()
capnp_generate_cpp(schema_sources schema_headers ${schemas})
set_source_files_properties(${schema_sources} PROPERTIES COMPILE_OPTIONS -w)

splitkey_library(wire wire)
target_sources(splitkey_wire PRIVATE ${schema_sources})
target_include_directories(splitkey_wire SYSTEM PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated>")
target_link_libraries(splitkey_wire PUBLIC splitkey::types CapnProto::capnp)
if(CapnProto_VERSION VERSION_LESS 0.10)
  target_compile_options(splitkey_wire PUBLIC
    "$<$<VERSION_GREATER_EQUAL:${CMAKE_CXX_COMPILER_VERSION},13>:-includesplitkey/wire/capnp_0_9.hpp>")
endif()

if(NOT SPLITKEY_CLIENT)
  return()
endif()
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
splitkey_library(splitkey routing stores stores/embedded keys recipes)
set_target_properties(splitkey_splitkey PROPERTIES OUTPUT_NAME splitkey)
target_link_libraries(splitkey_splitkey PUBLIC splitkey::wire PRIVATE Threads::Threads fmt::fmt)
foreach(store ROCKSDB REDIS DYNAMODB)
  set_property(SOURCE stores/open_store.cpp APPEND PROPERTY
               COMPILE_DEFINITIONS "SPLITKEY_${store}=$<BOOL:${SPLITKEY_${store}}>")
endforeach()

if(SPLITKEY_ROCKSDB)
  find_package(RocksDB REQUIRED)
  splitkey_store(rocks RocksDB::rocksdb-shared)
endif()

if(SPLITKEY_REDIS)
  find_package(Boost 1.81 CONFIG REQUIRED)
  find_package(OpenSSL REQUIRED)
  find_library(HIREDIS_LIBRARY hiredis REQUIRED)
  splitkey_store(redis OpenSSL::SSL "${HIREDIS_LIBRARY}" $<BUILD_INTERFACE:Boost::headers>)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS stores/redis/row.lua)
  file(READ stores/redis/row.lua row_script)
  string(SHA1 row_script_sha "${row_script}")
  configure_file(stores/redis/row_script.hpp.in row_script.hpp @ONLY)
  target_include_directories(splitkey_splitkey PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endif()

if(SPLITKEY_DYNAMODB)
  find_package(CURL 7.86 REQUIRED)
  find_package(OpenSSL REQUIRED)
  find_package(simdjson REQUIRED)
  splitkey_store(dynamo CURL::libcurl OpenSSL::Crypto simdjson::simdjson)
endif()

if(NOT SPLITKEY_PROGRAM)
  return()
endif()
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(simdjson REQUIRED)
find_library(MIMALLOC_LIBRARY mimalloc REQUIRED)  # takes a quarter off a load or a list
file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(splitkey_program ${program_sources})
splitkey_configure(splitkey_program)
set_target_properties(splitkey_program PROPERTIES OUTPUT_NAME splitkey
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
                      INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(splitkey_program PRIVATE SPLITKEY_VERSION="${PROJECT_VERSION}")
target_link_libraries(splitkey_program PRIVATE splitkey::splitkey Boost::headers CLI11::CLI11
                      fmt::fmt simdjson::simdjson "${MIMALLOC_LIBRARY}")
