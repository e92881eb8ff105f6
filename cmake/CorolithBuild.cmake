# Builds the command and the plugin from this source tree, for the project's compiler.

if(NOT DEFINED Corolith_LLVM_CONFIG)
  set(Corolith_LLVM_CONFIG "$ENV{LLVM_CONFIG}" CACHE STRING
    "The llvm-config of the C++ compiler's LLVM. If this is empty, it is searched for.")
endif()

# Leaves in `result` an llvm-config that has the major version of the project's clang.
function(_corolith_find_llvm_config result)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "Corolith needs clang, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} \
${CMAKE_CXX_COMPILER_VERSION}. Configure a fresh build directory with -DCMAKE_CXX_COMPILER=clang++.")
  endif()
  string(REGEX MATCH "^[0-9]+" major "${CMAKE_CXX_COMPILER_VERSION}")

  if(Corolith_LLVM_CONFIG)
    set(candidates "${Corolith_LLVM_CONFIG}")
  else()
    # Clang looks beside its own executable first, also where a link or ccache stands in for it.
    separate_arguments(compiler_arguments UNIX_COMMAND "${CMAKE_CXX_COMPILER_ARG1}")
    execute_process(COMMAND "${CMAKE_CXX_COMPILER}" ${compiler_arguments} -print-prog-name=llvm-config
      OUTPUT_VARIABLE beside_clang OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    set(candidates ${beside_clang} llvm-config-${major})
  endif()
  foreach(candidate IN LISTS candidates)
    execute_process(COMMAND "${candidate}" --version OUTPUT_VARIABLE version ERROR_QUIET)
    if(version MATCHES "^${major}\\.")
      set(${result} "${candidate}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  list(JOIN candidates ", " tried)
  message(FATAL_ERROR "Corolith needs the llvm-config of LLVM ${major}, as ${CMAKE_CXX_COMPILER} is clang ${major}. \
Tried: ${tried}. Run `apt install llvm-${major}-dev`, or give its path with -DCorolith_LLVM_CONFIG=PATH.")
endfunction()

# Leaves the path of the command in `result`. The plugin is beside it.
function(_corolith_build result)
  _corolith_find_llvm_config(llvm_config)
  find_program(Corolith_CARGO cargo PATHS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin"
    NO_CMAKE_FIND_ROOT_PATH DOC "The cargo that builds Corolith")
  if(NOT Corolith_CARGO)
    message(FATAL_ERROR "Corolith is built with cargo, which is not on PATH. Install Rust, or give its path with \
-DCorolith_CARGO=PATH.")
  endif()

  # The plugin runs inside the compiler, so the project's target, sanitizers and C++ library are not for it.
  # Nor can cargo reach the job server of a Make that is running CMake.
  set(unset AR CC CFLAGS CXX CXXFLAGS CARGO_BUILD_TARGET MAKEFLAGS MFLAGS)
  list(TRANSFORM unset PREPEND "--unset=")
  set(target "${PROJECT_BINARY_DIR}/target")
  message(STATUS "Building Corolith with ${llvm_config}. The first time, this takes some minutes.")
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env ${unset} "LLVM_CONFIG=${llvm_config}" COROLITH_CARRY_PLUGIN=0
      "${Corolith_CARGO}" build --release --locked -p corolith -p corolith-plugin --target-dir "${target}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${Corolith_CARGO} could not build Corolith (${status}). Its messages are above.")
  endif()

  # A file that is added later counts too, since one of these must change to name it.
  file(GLOB_RECURSE sources "${PROJECT_SOURCE_DIR}/crates/*")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Cargo.toml Cargo.lock ${sources})
  set(${result} "${target}/release/corolith" PARENT_SCOPE)
endfunction()
