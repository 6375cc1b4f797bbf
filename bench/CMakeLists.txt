add_library(migsim_bench STATIC comparison.c)
target_link_libraries(migsim_bench PUBLIC migsim_sim)

add_executable(speed-benchmark EXCLUDE_FROM_ALL speed.c speed_inputs.c)
target_link_libraries(speed-benchmark PRIVATE migsim_bench migpolicy_oracle)
target_compile_definitions(speed-benchmark PRIVATE _DEFAULT_SOURCE)
add_dependencies(speed-benchmark migsim)

add_library(migsim_kube_replay STATIC EXCLUDE_FROM_ALL kube_replay.c)
target_link_libraries(migsim_kube_replay PUBLIC migsim_sim)
add_executable(conformance EXCLUDE_FROM_ALL conformance/main.c conformance/cases.c)
target_link_libraries(conformance PRIVATE migsim_kube_replay)
add_dependencies(tests speed-benchmark conformance)

migsim_tests(migsim_kube_replay sim_testing)
