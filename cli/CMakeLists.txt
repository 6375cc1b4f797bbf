file(GLOB sources CONFIGURE_DEPENDS main.c commands/*.c files/*.c terminal/*.c)
add_executable(migsim ${sources})
target_link_libraries(migsim PRIVATE migsim_bench migsim_serve)
target_compile_definitions(migsim PRIVATE _XOPEN_SOURCE=700)
add_dependencies(tests migsim)
install(TARGETS migsim)

# A plug-in calls the library's API, so the program holds and exports all of it.
target_link_options(migsim PRIVATE "LINKER:--export-dynamic-symbol=mig_*"
                    "LINKER:--whole-archive,$<TARGET_FILE:migpolicy_core>,--no-whole-archive")

migsim_tests(sim_testing)
if(TARGET cli_testing)
  target_compile_definitions(cli_testing PUBLIC _XOPEN_SOURCE=700
    BUILD_FLAGS="$<$<BOOL:${MIGSIM_SANITIZE}>:-fsanitize=address$<COMMA>undefined>")
endif()

# These test the schema, the build and a page, so a second run under sanitizers would add nothing.
if(NOT MIGSIM_SANITIZE)
  # Debian's Python, and not another on PATH, has the modules that "./dev test" installs.
  find_program(PYTHON python3 HINTS /usr/bin)
  if(PYTHON)
    add_test(NAME cli/schema_test
             COMMAND ${PYTHON} "${CMAKE_CURRENT_SOURCE_DIR}/tests/schema_test.py" $<TARGET_FILE:migsim>)
    add_test(NAME cli/remedy_test
             COMMAND ${PYTHON} "${CMAKE_CURRENT_SOURCE_DIR}/tests/remedy_test.py" $<TARGET_FILE:migsim>)
  else()
    migsim_missing_tests(cli/schema_test "python3 was not found. Install it and run cmake again")
    migsim_missing_tests(cli/remedy_test "python3 was not found. Install it and run cmake again")
  endif()
  add_test(NAME cli/missing_tests COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tests/missing_tests.sh")
  add_test(NAME cli/architecture
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tests/architecture.sh" ${CMAKE_C_COMPILER})
endif()

# Each folder of tests/cases is one kind of real-world input. A new folder is found by itself; those
# named here fail if they are gone.
set(kinds accounts dra dumps gate limits nodes prometheus sharing slurm traces workloads)
set(cases "${CMAKE_CURRENT_SOURCE_DIR}/tests/cases")
file(GLOB found RELATIVE "${cases}" CONFIGURE_DEPENDS tests/cases/*/*/check)
list(TRANSFORM found REPLACE "/.*" "")
list(APPEND kinds ${found})
list(REMOVE_DUPLICATES kinds)
foreach(kind IN LISTS kinds)
  add_test(NAME cases/${kind} COMMAND "${cases}/run" $<TARGET_FILE:migsim> "${cases}/${kind}")
  # They are among the longest tests, so COST starts them first.
  set_tests_properties(cases/${kind} PROPERTIES COST 10 ENVIRONMENT
    "SHARED=${MIGSIM_SHARED_DIR};SANITIZED=$<$<BOOL:${MIGSIM_SANITIZE}>:yes>;G_SLICE=always-malloc;G_DEBUG=fatal-criticals")
endforeach()

# The runner passes over a case that has lost its script.
file(GLOB entries RELATIVE "${cases}" CONFIGURE_DEPENDS tests/cases/*/*)
foreach(entry IN LISTS entries)
  if(IS_DIRECTORY "${cases}/${entry}" AND NOT EXISTS "${cases}/${entry}/check")
    migsim_missing_tests(cases/${entry} "the case has no script called check")
  endif()
endforeach()
