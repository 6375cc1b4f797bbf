file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(migsim ${sources})
target_link_libraries(migsim PRIVATE migsim_bench)
target_compile_definitions(migsim PRIVATE _XOPEN_SOURCE=700)
add_dependencies(tests migsim)
install(TARGETS migsim)

# A plug-in calls the library's API, so the program holds and exports all of it.
target_link_options(migsim PRIVATE "LINKER:--export-dynamic-symbol=mig_*"
                    "LINKER:--whole-archive,$<TARGET_FILE:migpolicy_core>,--no-whole-archive")

migsim_tests(sim_testing)
if(CMOCKA_FOUND)
  target_compile_definitions(cli_testing PUBLIC _XOPEN_SOURCE=700
    BUILD_FLAGS="$<$<BOOL:${MIGSIM_SANITIZE}>:-fsanitize=address$<COMMA>undefined>")
endif()

# Debian's Python, and not another on PATH, has the modules that "./dev test" installs.
find_program(PYTHON python3 HINTS /usr/bin)
if(PYTHON AND NOT MIGSIM_SANITIZE)
  add_test(NAME cli/schema_test
           COMMAND ${PYTHON} "${CMAKE_CURRENT_SOURCE_DIR}/tests/schema_test.py" $<TARGET_FILE:migsim>)
  set_tests_properties(cli/schema_test PROPERTIES SKIP_RETURN_CODE 77)
endif()

# Each folder of tests/cases is one kind of real-world input.
file(GLOB kinds LIST_DIRECTORIES true CONFIGURE_DEPENDS tests/cases/*)
foreach(kind IN LISTS kinds)
  if(IS_DIRECTORY "${kind}")
    get_filename_component(name "${kind}" NAME)
    add_test(NAME cases/${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tests/cases/run" $<TARGET_FILE:migsim> "${kind}")
    set_tests_properties(cases/${name} PROPERTIES ENVIRONMENT
      "SHARED=${MIGSIM_SHARED_DIR};SANITIZED=$<$<BOOL:${MIGSIM_SANITIZE}>:yes>;G_SLICE=always-malloc;G_DEBUG=fatal-criticals")
  endif()
endforeach()
