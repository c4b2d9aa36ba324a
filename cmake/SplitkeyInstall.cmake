include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/splitkey")
foreach(part types wire splitkey)
  if(NOT TARGET splitkey_${part})
    break()
  endif()
  list(APPEND built_parts ${part})
  install(TARGETS splitkey_${part} EXPORT splitkey-${part})
  install(EXPORT splitkey-${part} NAMESPACE splitkey:: DESTINATION "${package_dir}"
          FILE ${part}-targets.cmake)
endforeach()
if(SPLITKEY_PROGRAM)
  install(TARGETS splitkey_program)
endif()
install(DIRECTORY include/splitkey TYPE INCLUDE)
if(SPLITKEY_WIRE)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/generated/splitkey" TYPE INCLUDE PATTERN "*.c++" EXCLUDE)
endif()

configure_package_config_file(cmake/splitkey-config.cmake.in splitkey-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(splitkey-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/splitkey-config.cmake"
              "${PROJECT_BINARY_DIR}/splitkey-config-version.cmake"
        DESTINATION "${package_dir}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The splitkey developers")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(needs libhwy-dev)
  foreach(part "WIRE;libcapnp-dev;capnproto" "CLIENT;libfmt-dev" "ROCKSDB;librocksdb-dev"
               "REDIS;libhiredis-dev;libssl-dev" "PROGRAM;libmimalloc-dev;libsimdjson-dev"
               "DYNAMODB;libcurl4-openssl-dev;libsimdjson-dev;libssl-dev")
    list(POP_FRONT part option)
    if(SPLITKEY_${option})
      list(APPEND needs ${part})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES needs)
  list(JOIN needs ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
  include(CPack)
endif()
