file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     abi/*.c builtin/*.c cluster/*.c context/*.c geometry/*.c index/*.c kube/*.c moves/*.c scheduling/*.c support/*.c)

# One set of objects serves the simulator, which optimises them together with their callers, and both
# installed libraries, which hold plain machine code for any compiler. Only GCC puts both in one file.
add_library(migpolicy_objects OBJECT ${sources})
target_include_directories(migpolicy_objects PRIVATE include)
target_compile_options(migpolicy_objects PRIVATE -fPIC -fno-semantic-interposition)
if(CMAKE_INTERPROCEDURAL_OPTIMIZATION AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  target_compile_options(migpolicy_objects PRIVATE -ffat-lto-objects)
else()
  set_target_properties(migpolicy_objects PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
endif()

add_library(migpolicy_core STATIC $<TARGET_OBJECTS:migpolicy_objects>)
target_include_directories(migpolicy_core PUBLIC include)

file(GLOB oracle_sources CONFIGURE_DEPENDS oracle/*.c)
add_library(migpolicy_oracle STATIC EXCLUDE_FROM_ALL ${oracle_sources})
target_link_libraries(migpolicy_oracle PUBLIC migpolicy_core)

migsim_tests(migpolicy_oracle PkgConfig::GLIB PkgConfig::YAJL PkgConfig::ZLIB m)

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
add_library(migpolicy SHARED $<TARGET_OBJECTS:migpolicy_objects>)
set_target_properties(migpolicy PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_options(migpolicy PRIVATE -fno-lto "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

# Joined into one object first, so that the archive too can hide all but the API.
add_custom_command(OUTPUT joined.o DEPENDS migpolicy_objects $<TARGET_OBJECTS:migpolicy_objects>
  COMMAND ${CMAKE_LINKER} -r -o joined.o $<TARGET_OBJECTS:migpolicy_objects>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=mig_*
          --remove-section=.gnu.lto_* --remove-section=.gnu.debuglto_* joined.o
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(migpolicy_static STATIC joined.o)
set_target_properties(migpolicy_static PROPERTIES OUTPUT_NAME migpolicy LINKER_LANGUAGE C)

foreach(library migpolicy migpolicy_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

add_executable(example-allocator EXCLUDE_FROM_ALL examples/allocator.c)
target_link_libraries(example-allocator PRIVATE migpolicy)
add_library(keep_options MODULE EXCLUDE_FROM_ALL examples/keep_options.c)
target_link_libraries(keep_options PRIVATE migpolicy)
add_dependencies(tests migpolicy_static example-allocator keep_options)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(migpolicyConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH prefix_from_pkgconfig "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" "/")
configure_file(migpolicy.pc.in migpolicy.pc @ONLY)

install(TARGETS migpolicy migpolicy_static EXPORT migpolicy)
install(DIRECTORY include/migpolicy TYPE INCLUDE)
install(EXPORT migpolicy FILE migpolicyConfig.cmake NAMESPACE migpolicy::
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/migpolicy)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/migpolicyConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/migpolicy)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/migpolicy.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
