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
