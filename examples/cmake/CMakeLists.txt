# A project that uses an installed bide or, with -DBIDE_REPOSITORY=URL, fetches and builds one.
cmake_minimum_required(VERSION 4.4)
project(hello C)

if(BIDE_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(bide GIT_REPOSITORY ${BIDE_REPOSITORY} GIT_TAG ${BIDE_TAG})
  FetchContent_MakeAvailable(bide)
else()
  find_package(bide REQUIRED)
endif()

add_executable(hello ../c/hello.c)
target_link_libraries(hello PRIVATE bide::bide)

add_executable(hello_static ../c/hello.c)
target_link_libraries(hello_static PRIVATE bide::static)
