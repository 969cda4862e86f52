# The static and the shared library.

# One object whose hidden symbols are local, so that the static library too gives only bide_* names.
add_custom_command(
  OUTPUT libbide.o
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o libbide.o $<TARGET_OBJECTS:bide_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden libbide.o
  DEPENDS bide_objects $<TARGET_OBJECTS:bide_objects>
  COMMAND_EXPAND_LISTS)
add_library(bide_static STATIC libbide.o)
add_library(bide_shared SHARED $<TARGET_OBJECTS:bide_objects>)
target_link_libraries(bide_static PUBLIC ${BIDE_LINKED_LIBRARIES})
target_link_libraries(bide_shared PRIVATE ${BIDE_LINKED_LIBRARIES})
set_target_properties(bide_static PROPERTIES EXPORT_NAME static)
set_target_properties(bide_shared PROPERTIES EXPORT_NAME bide VERSION ${PROJECT_VERSION} SOVERSION 0)
foreach(library bide_static bide_shared)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME bide LINKER_LANGUAGE C)
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${library} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
add_library(bide::bide ALIAS bide_shared)
add_library(bide::static ALIAS bide_static)
