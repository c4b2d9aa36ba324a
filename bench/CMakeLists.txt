find_package(absl REQUIRED)
find_package(benchmark REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS serialization)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(roaring REQUIRED)
find_package(RocksDB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
foreach(name dynamo process redis waiting)
  list(APPEND sources ../tests/support/${name}.cpp)
endforeach()
add_executable(splitkey_bench ${sources})
target_compile_definitions(splitkey_bench PRIVATE SPLITKEY_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           SPLITKEY_PROGRAM="$<TARGET_FILE:splitkey_program>"
                           SPLITKEY_COMPILER="${CMAKE_CXX_COMPILER}")
splitkey_configure(splitkey_bench)
target_include_directories(splitkey_bench PRIVATE . ../tests)
target_link_libraries(splitkey_bench PRIVATE splitkey::splitkey absl::btree
  absl::flat_hash_set benchmark::benchmark Boost::serialization fmt::fmt hwy::hwy hwy::hwy_contrib
  roaring::roaring RocksDB::rocksdb-shared "${HIREDIS_LIBRARY}")
