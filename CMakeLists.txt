# Gives Corolith::plugin to a project that adds this directory, by add_subdirectory or FetchContent.
# See docs/build-systems.md.
#
# Cargo runs while CMake configures: the compile flags name the plugin by a hash of its contents, so they are
# not known until it is built.
cmake_minimum_required(VERSION 3.16...3.25)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  message(FATAL_ERROR "This file is for add_subdirectory and FetchContent. To install Corolith, see docs/installing.md.")
endif()
project(Corolith LANGUAGES CXX)

# Another part of the project may have found an installed Corolith.
if(TARGET Corolith::plugin)
  return()
endif()

include(cmake/CorolithBuild.cmake)
include(cmake/CorolithPlugin.cmake)

_corolith_build(command)
# With a cache of its own, the build directory holds all that it needs.
_corolith_import_plugin("${command}" problem "COROLITH_CACHE_DIR=${PROJECT_BINARY_DIR}/plugins")
if(NOT TARGET Corolith::plugin)
  message(FATAL_ERROR "There is no Corolith::plugin. ${problem}")
endif()
set_property(TARGET Corolith::plugin PROPERTY IMPORTED_GLOBAL TRUE)
