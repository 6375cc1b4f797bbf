# What only the benchmarks and the tests need.
add_library(migsim_measuring STATIC EXCLUDE_FROM_ALL program.c conformance/kube_replay.c fgd/experiment.c
            fuzz/extender.c fuzz/rules.c fuzz/status.c fuzz/targets.c)
target_link_libraries(migsim_measuring PUBLIC migsim_bench migsim_serve)
target_compile_definitions(migsim_measuring PUBLIC ALIBABA_DIRECTORY="${MIGSIM_SHARED_DIR}/traces/alibaba-2023"
                           PUBLISHED_FIGURES="${CMAKE_CURRENT_SOURCE_DIR}/data/fgd_published.csv.gz")
add_library(migsim_repacking STATIC EXCLUDE_FROM_ALL league/repacking.c)
target_link_libraries(migsim_repacking PUBLIC migsim_measuring glpk)

function(migsim_benchmark name library)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  if(MIGSIM_SANITIZE) # So that CI compiles them once, where linking is quick.
    add_dependencies(tests ${name})
  endif()
endfunction()

migsim_benchmark(speed-benchmark "migsim_measuring;migpolicy_oracle" speed/main.c speed/inputs.c
                 speed/cluster_dump.c speed/month.c speed/team_quotas.c speed/timing.c)
target_compile_definitions(speed-benchmark PRIVATE _DEFAULT_SOURCE
                           VARIED_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/speed/varied.py")
add_dependencies(speed-benchmark migsim)
migsim_benchmark(conformance migsim_measuring conformance/main.c conformance/cases.c conformance/peer_rules.c)
migsim_benchmark(fgd-benchmark migsim_measuring fgd/main.c)
migsim_benchmark(league migsim_repacking league/main.c league/mig_benchmark.c)

add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/main.c fuzz/mutator.c)
target_link_libraries(fuzzer PRIVATE migsim_measuring)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
