find_package(Catch2 2 REQUIRED)
find_package(hwy REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(test_main STATIC support/main.cpp)
splitkey_configure(test_main)
target_include_directories(test_main PUBLIC .)
# The tests are mostly templates, and what they spend their time in is the optimized library.
target_compile_options(test_main PUBLIC -O1)
target_link_libraries(test_main PUBLIC splitkey::wire Catch2::Catch2 hwy::hwy rapidcheck)

# Adds the program NAME_tests, from the files that match the patterns.
function(add_suite name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name}_tests ${sources})
  splitkey_configure(${name}_tests)
  target_link_libraries(${name}_tests PRIVATE test_main $<TARGET_NAME_IF_EXISTS:test_support>)
endfunction()

add_suite(types base/*.cpp algebra/*.cpp types/*.cpp)
add_test(NAME types COMMAND types_tests)
if(NOT SPLITKEY_CLIENT)
  return()
endif()

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS serialization)
find_package(RocksDB REQUIRED)
find_package(simdjson REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(test_support OBJECT ${support_sources})
splitkey_configure(test_support)
target_compile_definitions(test_support PUBLIC SPLITKEY_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           SPLITKEY_PROGRAM="$<TARGET_FILE:splitkey_program>")
target_link_libraries(test_support PUBLIC test_main splitkey::splitkey Boost::serialization
                      RocksDB::rocksdb-shared "${HIREDIS_LIBRARY}")

# Runs a suite on a kind of store. Further arguments choose among its tests.
function(run_suite name store)
  add_test(NAME ${name}.${store} COMMAND ${name}_tests ${ARGN})
  set_tests_properties(${name}.${store} PROPERTIES ENVIRONMENT SPLITKEY_TEST_STORE=${store} TIMEOUT 1200)
endfunction()

add_suite(wire wire/*.cpp)
add_test(NAME wire COMMAND wire_tests)
add_suite(embedded routing/*.cpp stores/embedded_test.cpp)
add_executable(fork_and_exit stores/fork_and_exit/main.cpp)
splitkey_configure(fork_and_exit)
target_link_libraries(fork_and_exit PRIVATE splitkey::splitkey)
add_dependencies(embedded_tests fork_and_exit)
target_compile_definitions(embedded_tests PRIVATE SPLITKEY_FORK_AND_EXIT="$<TARGET_FILE:fork_and_exit>")
add_test(NAME embedded COMMAND embedded_tests)

add_suite(keys stores/store_suite.cpp keys/*.cpp)
run_suite(keys memory "~[fork]")
run_suite(keys rocksdb "~[memory]")
run_suite(keys redis "~[fork]~[memory]")
run_suite(keys cluster "~[fork]~[memory]")
run_suite(keys dynamodb "~[members]~[memory]")
# Apart from the suites that run under TSan, which allows no thread after a fork.
foreach(store memory cluster)
  add_test(NAME fork.${store} COMMAND keys_tests "[fork]")
  set_tests_properties(fork.${store} PROPERTIES ENVIRONMENT SPLITKEY_TEST_STORE=${store})
endforeach()

add_suite(cli cli/*.cpp)
add_dependencies(cli_tests splitkey_program)
run_suite(cli rocksdb)
run_suite(cli cluster "~[embedded]~[input]")

add_executable(test_writer redis/writer/main.cpp)
splitkey_configure(test_writer)
target_link_libraries(test_writer PRIVATE splitkey::splitkey)
add_suite(redis redis/*.cpp)
add_dependencies(redis_tests splitkey_program test_writer)
target_compile_definitions(redis_tests PRIVATE SPLITKEY_TEST_WRITER="$<TARGET_FILE:test_writer>")
add_test(NAME redis COMMAND redis_tests "~[heat]~[durability]~[paging]")
add_test(NAME paging COMMAND redis_tests "[paging]")
add_test(NAME durability COMMAND redis_tests "[durability]")
add_test(NAME heat COMMAND redis_tests "[heat]")

add_suite(dynamo dynamo/*.cpp)
add_dependencies(dynamo_tests splitkey_program)
add_test(NAME dynamo COMMAND dynamo_tests)

add_suite(samples stores/samples_test.cpp)
target_link_libraries(samples_tests PRIVATE simdjson::simdjson)
add_test(NAME samples COMMAND samples_tests)

add_suite(recipes recipes/*.cpp)
run_suite(recipes memory)
run_suite(recipes cluster)

foreach(program main scaling)
  string(REPLACE main simulation name ${program}_tests)
  add_executable(${name} simulation/${program}.cpp simulation/world.cpp)
  splitkey_configure(${name})
  target_include_directories(${name} PRIVATE .)
  target_compile_options(${name} PRIVATE -O1)
  target_link_libraries(${name} PRIVATE splitkey::splitkey)
endforeach()
add_test(NAME simulation.scaling COMMAND scaling_tests)
add_test(NAME simulation COMMAND simulation_tests 0 20000)

add_test(NAME types.threads COMMAND types_tests "[threads],*gather*")
set_tests_properties(types.threads keys.memory recipes.memory PROPERTIES LABELS threads)
set_tests_properties(keys.redis keys.cluster heat dynamo PROPERTIES LABELS "threads;servers")
set_tests_properties(redis durability paging cli.cluster keys.dynamodb recipes.cluster samples PROPERTIES LABELS servers)

foreach(way installed packed fetched)
  add_test(NAME install.${way} COMMAND "${CMAKE_COMMAND}" -DWAY=${way} "-DBUILD=${PROJECT_BINARY_DIR}"
           "-DGENERATOR=${CMAKE_GENERATOR}" "-DCOMPILER=${CMAKE_CXX_COMPILER}"
           -P "${CMAKE_CURRENT_SOURCE_DIR}/install/install.cmake")
endforeach()
set_tests_properties(install.fetched PROPERTIES PROCESSORS 2)  # or its compilers starve a server
# So that the project's warnings and checks cover the consumers too.
add_library(consumers OBJECT install/consumer/splitkey.cpp install/consumer/types.cpp)
splitkey_configure(consumers)
target_link_libraries(consumers PRIVATE splitkey::splitkey)

include(snippets.cmake)

add_library(compile_fail_control OBJECT compile_fail/cases.cpp)
splitkey_configure(compile_fail_control)
target_link_libraries(compile_fail_control PRIVATE splitkey::splitkey)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS compile_fail/cases.cpp)
file(STRINGS compile_fail/cases.cpp cases REGEX "if defined")
foreach(line IN LISTS cases)
  string(REGEX MATCH "defined\\(([A-Z_]+)\\) +// (.*)" line "${line}")
  add_test(NAME compile_fail.${CMAKE_MATCH_1}
    COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" -DCASE=${CMAKE_MATCH_1}
            "-DINCLUDES=$<TARGET_PROPERTY:compile_fail_control,INCLUDE_DIRECTORIES>"
            "-DOPTIONS=$<TARGET_PROPERTY:compile_fail_control,COMPILE_OPTIONS>"
            "-DWORDS=${CMAKE_MATCH_2}" -P "${CMAKE_CURRENT_SOURCE_DIR}/compile_fail/check.cmake")
endforeach()

# Always compiled, so that it cannot rot; linked only where libFuzzer is.
add_library(decode_fuzzer_code OBJECT fuzz/decode_fuzzer.cpp)
splitkey_configure(decode_fuzzer_code)
target_include_directories(decode_fuzzer_code PRIVATE .)
target_compile_options(decode_fuzzer_code PRIVATE -O1)
target_link_libraries(decode_fuzzer_code PUBLIC splitkey::wire)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(decode_fuzzer)
  target_link_libraries(decode_fuzzer PRIVATE decode_fuzzer_code -fsanitize=fuzzer)
endif()
