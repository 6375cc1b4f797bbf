file(GLOB sources CONFIGURE_DEPENDS *.c engine/*.c fill/*.c)
add_library(migsim_sim STATIC ${sources})
target_link_libraries(migsim_sim PUBLIC migsim_traces PRIVATE ${CMAKE_DL_LIBS})

migsim_tests(migsim_sim traces_testing)
