find_package(fmt REQUIRED)
add_executable(demo viral_post.cpp)
splitkey_configure(demo)
target_link_libraries(demo PRIVATE splitkey::splitkey fmt::fmt)
add_test(NAME demo COMMAND demo memory:)

add_executable(cluster_demo spike.cpp)
splitkey_configure(cluster_demo)
target_link_libraries(cluster_demo PRIVATE splitkey::splitkey fmt::fmt "${HIREDIS_LIBRARY}")
