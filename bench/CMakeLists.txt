add_library(migsim_bench STATIC comparison.c)
target_link_libraries(migsim_bench PUBLIC migsim_sim)

add_executable(speed-benchmark EXCLUDE_FROM_ALL speed.c)
target_link_libraries(speed-benchmark PRIVATE migsim_bench migpolicy_oracle)
target_compile_definitions(speed-benchmark PRIVATE _DEFAULT_SOURCE)
add_dependencies(speed-benchmark migsim)
add_dependencies(tests speed-benchmark)
