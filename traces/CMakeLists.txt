file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/traces/tests/")
add_library(migsim_traces STATIC ${sources})
target_link_libraries(migsim_traces PUBLIC migpolicy_core PkgConfig::GLIB PkgConfig::GSL PkgConfig::YAJL
                      PRIVATE PkgConfig::YAML PkgConfig::ZLIB ${CSV_LIBRARY})
set_source_files_properties(input/arena.c PROPERTIES COMPILE_DEFINITIONS _DEFAULT_SOURCE) # For madvise().

migsim_tests(migsim_traces policies_testing)
