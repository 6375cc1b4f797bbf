file(GLOB sources CONFIGURE_DEPENDS study/*.c brief/*.c gate/*.c plan/*.c report/*.c sweep/*.c)
add_library(migsim_bench STATIC ${sources})
target_link_libraries(migsim_bench PUBLIC migsim_plots)
target_compile_definitions(migsim_bench PUBLIC MIGSIM_VERSION="${PROJECT_VERSION}")

add_subdirectory(measure)
migsim_tests(migsim_repacking sim_testing)
