# Embeds each script of src/host and src/modules.

# Scripts are compressed, except for these, which most programs load: decompression adds a quarter to the load time.
set(uncompressed_scripts
  "host/[a-z]+$" host/command_options host/loader/export_names modules/abort/ modules/assert/assert$
  modules/assert/deep_equal modules/async_hooks/ modules/blob/ modules/buffer/ modules/console/ modules/diagnostics_channel/ modules/dom_exception/
  modules/encoding/ modules/event_target/ modules/events/ "modules/fs/(dir|fs|handle|operations|options|promises|stats|streams)$"
  modules/http/ modules/messaging/ modules/module/ "modules/net/(net|server|socket)$" modules/os/ modules/path/
  modules/perf_hooks/perf_hooks modules/process/ modules/querystring/ "modules/stream/[^cow]" modules/string_decoder/
  modules/timers/ modules/tty/ "modules/url/[^l]" "modules/util/(inspect|types|util)")
list(JOIN uncompressed_scripts "|" uncompressed_pattern)

set(source_directory ${PROJECT_SOURCE_DIR}/src)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${source_directory}
  ${source_directory}/host/*.js ${source_directory}/modules/*.js)
set(definitions "")
set(rows "")
set(embedded_files "")
foreach(script ${scripts})
  cmake_path(REMOVE_EXTENSION script OUTPUT_VARIABLE name)
  string(MAKE_C_IDENTIFIER ${name} symbol)
  set(file ${source_directory}/${script})
  set(is_packed false)
  if(NOT name MATCHES "^(${uncompressed_pattern})")
    set(file ${PROJECT_BINARY_DIR}/packed/${symbol}.gz)
    set(is_packed true)
    add_custom_command(
      OUTPUT ${file}
      COMMAND gzip -9 --no-name --stdout ${source_directory}/${script} > ${file}
      DEPENDS ${source_directory}/${script}
      COMMENT "Compressing ${script}"
      VERBATIM)
  endif()
  list(APPEND embedded_files ${file})
  string(APPEND definitions "static const uint8_t ${symbol}[] = {\n#embed \"${file}\"\n};\n")
  string(APPEND rows "    {\"${name}\", ${symbol}, sizeof ${symbol}, ${is_packed}},\n")
endforeach()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/packed)
file(CONFIGURE OUTPUT embedded_scripts.c @ONLY CONTENT
  "#include \"host/scripts.h\"\n\n@definitions@\nconst EmbeddedScript embedded_scripts[] = {\n@rows@    {},\n};\n")
set_source_files_properties(${PROJECT_BINARY_DIR}/embedded_scripts.c PROPERTIES OBJECT_DEPENDS "${embedded_files}")
target_sources(bide_objects PRIVATE ${PROJECT_BINARY_DIR}/embedded_scripts.c)
