# Makes Corolith::plugin, both for the installed package and for a project that builds Corolith itself.

# Makes the target from what `command`, the corolith executable, says, or leaves in `problem` why it could not.
# Further arguments are NAME=VALUE settings for the command's environment.
function(_corolith_import_plugin command problem)
  set(run "${CMAKE_COMMAND}" -E env ${ARGN} "${command}")
  list(TRANSFORM Corolith_OPTIONS PREPEND "--option=")
  execute_process(COMMAND ${run} flags ${Corolith_OPTIONS}
    RESULT_VARIABLE status OUTPUT_VARIABLE flags ERROR_VARIABLE error OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    set(${problem} "`${command} flags` failed (${status}). ${error}" PARENT_SCOPE)
    return()
  endif()
  execute_process(COMMAND ${run} plugin-path OUTPUT_VARIABLE plugin OUTPUT_STRIP_TRAILING_WHITESPACE)

  add_library(Corolith::plugin INTERFACE IMPORTED)
  string(REPLACE ">" "$<ANGLE-R>" flags "${flags}")
  set_property(TARGET Corolith::plugin PROPERTY
    INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:SHELL:${flags}>")
  # Under defer-to-link the linker needs the plugin too. Link options would not get past a static library that
  # links to this target privately, unless the project has policy CMP0099.
  if(flags MATCHES "--load-pass-plugin=")
    set_property(TARGET Corolith::plugin PROPERTY
      INTERFACE_LINK_LIBRARIES -fuse-ld=lld "--for-linker=--load-pass-plugin=\"${plugin}\"")
  endif()

  # A new plugin has a new path, so the flags must be asked for again when any of these is newer or is gone.
  get_filename_component(command "${command}" REALPATH)
  get_filename_component(beside "${command}/../libcorolith_plugin.so" ABSOLUTE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${command}" "${plugin}")
  if(EXISTS "${beside}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${beside}")
  endif()
endfunction()
