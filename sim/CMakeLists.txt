file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/sim/tests/")
add_library(migsim_sim STATIC ${sources})
target_link_libraries(migsim_sim PUBLIC migsim_traces PRIVATE ${CMAKE_DL_LIBS})

migsim_tests(migsim_sim traces_testing migpolicy_oracle)
