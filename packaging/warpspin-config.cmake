# find_package(warpspin) gives the target warpspin::warpspin and this function. docs/install.md is the manual.
#
#   warpspin_add_test(NAME name TARGET program [ARGS ...] [OPTIONS ...] [EXPECT kind])
#   warpspin_add_test(NAME name INPUT file [NVCC_FLAGS ...] [OPTIONS ...] [EXPECT kind])

if(CMAKE_VERSION VERSION_LESS 3.22)
  set(warpspin_FOUND FALSE)
  set(warpspin_NOT_FOUND_MESSAGE "warpspin needs CMake 3.22 or later")
  return()
endif()

if(NOT TARGET warpspin::warpspin)
  get_filename_component(_warpspin_program "${CMAKE_CURRENT_LIST_DIR}/../../../bin/warpspin" ABSOLUTE)
  add_executable(warpspin::warpspin IMPORTED GLOBAL)
  set_target_properties(warpspin::warpspin PROPERTIES IMPORTED_LOCATION "${_warpspin_program}")
  unset(_warpspin_program)
endif()

function(warpspin_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;TARGET;INPUT;EXPECT" "ARGS;NVCC_FLAGS;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "warpspin_add_test: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT DEFINED arg_NAME)
    message(FATAL_ERROR "warpspin_add_test needs a NAME")
  endif()

  if(DEFINED arg_TARGET AND NOT DEFINED arg_INPUT AND NOT DEFINED arg_NVCC_FLAGS)
    add_test(NAME "${arg_NAME}"
      COMMAND warpspin::warpspin check ${arg_OPTIONS} -- "$<TARGET_FILE:${arg_TARGET}>" ${arg_ARGS}
      COMMAND_EXPAND_LISTS)
  elseif(DEFINED arg_INPUT AND NOT DEFINED arg_TARGET AND NOT DEFINED arg_ARGS)
    if(DEFINED arg_NVCC_FLAGS)
      list(PREPEND arg_NVCC_FLAGS --)
    endif()
    get_filename_component(input "${arg_INPUT}" ABSOLUTE)
    add_test(NAME "${arg_NAME}"
      COMMAND warpspin::warpspin check "${input}" ${arg_OPTIONS} ${arg_NVCC_FLAGS}
      COMMAND_EXPAND_LISTS)
  else()
    message(FATAL_ERROR "warpspin_add_test takes either TARGET with ARGS, or INPUT with NVCC_FLAGS")
  endif()

  set_tests_properties("${arg_NAME}" PROPERTIES LABELS warpspin)
  if(CMAKE_CUDA_COMPILER)
    # warpspin takes nvcc and ptxas from PATH, and they should be the project's.
    get_filename_component(toolkit "${CMAKE_CUDA_COMPILER}" DIRECTORY)
    set_tests_properties("${arg_NAME}" PROPERTIES ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${toolkit}")
  endif()
  if(DEFINED arg_EXPECT)
    # WILL_FAIL would also pass on bad input, or on an inconclusive check.
    set_tests_properties("${arg_NAME}" PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*\\[${arg_EXPECT}\\]")
  endif()
endfunction()
