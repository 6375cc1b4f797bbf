file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/serve/tests/")
add_library(migsim_serve STATIC ${sources})
# libcurl and libmicrohttpd are not linked; see api/libraries.h.
target_include_directories(migsim_serve SYSTEM PRIVATE ${CURL_INCLUDE_DIRS} ${MICROHTTPD_INCLUDE_DIRS})
target_link_libraries(migsim_serve PUBLIC migsim_sim PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(migsim_serve PRIVATE _GNU_SOURCE CURL_DISABLE_TYPECHECK)

# Debian's Python, and not another on PATH, as for the tests of cli/.
find_program(PYTHON python3 HINTS /usr/bin)
if(PYTHON)
  add_test(NAME serve/serve_test
           COMMAND ${PYTHON} -B "${CMAKE_CURRENT_SOURCE_DIR}/tests/serve_test.py" $<TARGET_FILE:migsim>)
  set_tests_properties(serve/serve_test PROPERTIES ENVIRONMENT "G_SLICE=always-malloc;G_DEBUG=fatal-criticals")
else()
  migsim_missing_tests(serve/serve_test "python3 was not found. Install it and run cmake again")
endif()
