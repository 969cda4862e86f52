cmake_minimum_required(VERSION 4.4)
project(bide VERSION 0.1.0 LANGUAGES C)

# Clang builds the fuzzers, and the command for the other CPU.
if(NOT (CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16) AND
   NOT (CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR
    "bide needs GCC 16 (or Clang 22), but ${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")
endif()

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Dev (assertions) or Sanitize" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_C_FLAGS_DEV "-O1 -g")
set(CMAKE_C_FLAGS_SANITIZE "-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(BIDE_FUZZ "Build the libFuzzer targets; needs Clang" OFF)
option(BIDE_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

file(GLOB_RECURSE BIDE_SOURCES CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE BIDE_HEADERS CONFIGURE_DEPENDS src/*.h)
file(GLOB_RECURSE BIDE_CLI_SOURCES CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER BIDE_SOURCES EXCLUDE REGEX "/src/cli/[^/]*$")

add_custom_command(
  OUTPUT atoms.c
  COMMAND awk -f ${PROJECT_SOURCE_DIR}/cmake/atoms.awk ${BIDE_SOURCES} ${BIDE_HEADERS} > atoms.c
  DEPENDS cmake/atoms.awk ${BIDE_SOURCES} ${BIDE_HEADERS}
  COMMENT "Gathering atoms")

add_library(bide_options INTERFACE)
target_compile_definitions(bide_options INTERFACE _GNU_SOURCE BIDE_VERSION="${PROJECT_VERSION}")
target_compile_options(bide_options INTERFACE
  -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers $<$<BOOL:${BIDE_WERROR}>:-Werror>
  $<$<C_COMPILER_ID:Clang>:-Wno-gnu-variable-sized-type-not-at-end>
  -fno-strict-aliasing -fno-math-errno -ffp-contract=off -fvisibility=hidden -fno-semantic-interposition -ffunction-sections)

# The engine is several times slower unoptimized, so it does not follow the build type of a project that fetches it.
if(NOT PROJECT_IS_TOP_LEVEL)
  target_compile_options(bide_options INTERFACE -O2 -DNDEBUG)
endif()

add_library(bide_objects OBJECT ${BIDE_SOURCES} atoms.c ${BIDE_LLHTTP_FILES})
set_target_properties(bide_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(bide_objects PUBLIC src include)
target_include_directories(bide_objects SYSTEM PRIVATE ${BIDE_LLHTTP_INCLUDE})
target_link_libraries(bide_objects PUBLIC bide_options ${BIDE_LINKED_LIBRARIES})
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # These passes would merge the dispatch that ends each instruction into one jump, which predicts badly.
  set_source_files_properties(src/runtime/interpreter/interpreter.c PROPERTIES COMPILE_OPTIONS "-fno-gcse;-fno-crossjumping")
endif()
# Its loops are only worth having when vectorized.
set_source_files_properties(src/host/codecs.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-lto")

include(cmake/scripts.cmake)
include(cmake/libraries.cmake)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_executable(bide ${BIDE_CLI_SOURCES})
# Dynamic linking is most of the command's start-up. A fixed address spares the relocation of every const table, and
# each archive, where there is one, spares a library.
find_library(BIDE_UV_ARCHIVE libuv_a.a)
find_library(BIDE_ZLIB_ARCHIVE libz.a)
target_link_libraries(bide PRIVATE
  $<$<BOOL:${BIDE_UV_ARCHIVE}>:${BIDE_UV_ARCHIVE}> $<$<BOOL:${BIDE_ZLIB_ARCHIVE}>:${BIDE_ZLIB_ARCHIVE}> bide_objects)
target_link_options(bide PRIVATE -no-pie LINKER:--as-needed,--gc-sections)

include(cmake/install.cmake)
include(cmake/package.cmake)
include(cmake/tests.cmake)
