file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(migsim ${sources})
target_link_libraries(migsim PRIVATE migsim_bench)
target_compile_definitions(migsim PRIVATE _XOPEN_SOURCE=700 MIGSIM_VERSION="${PROJECT_VERSION}")
add_dependencies(tests migsim)

migsim_tests(sim_testing)
