# Compiles cases.cpp with CASE defined, and checks that the first error matches WORDS.

cmake_minimum_required(VERSION 3.25)
list(REMOVE_ITEM INCLUDES "")
list(TRANSFORM INCLUDES PREPEND -I)
execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env LC_ALL=C "${COMPILER}" -std=c++20 -fsyntax-only -D${CASE}
          ${INCLUDES} ${OPTIONS} "${CMAKE_CURRENT_LIST_DIR}/cases.cpp"
  ERROR_VARIABLE errors)
string(REGEX MATCH "error: [^\n]*" first "${errors}")
if(NOT first MATCHES "${WORDS}")
  message(FATAL_ERROR "The first error should match \"${WORDS}\", but the compiler said:\n${errors}")
endif()
