# The manual's links lead to the scenarios and to this folder, so the three keep their places.
set(data "${CMAKE_INSTALL_DATADIR}/migsim")
install(DIRECTORY ../scenarios ../docs DESTINATION "${data}")
install(FILES ../README.md ../CHANGELOG.md DESTINATION "${data}")
install(FILES Containerfile scheduler.yaml sweep.sbatch sweep-job.yaml DESTINATION "${data}/deploy")
install(DIRECTORY ../policies/examples DESTINATION "${data}/policies")
install(PROGRAMS export-prometheus.sh DESTINATION "${CMAKE_INSTALL_BINDIR}" RENAME migsim-export-prometheus)
install(PROGRAMS kubectl-migsim.sh DESTINATION "${CMAKE_INSTALL_BINDIR}" RENAME kubectl-migsim)
install(FILES migsim.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES migsim.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME migsim)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The migsim project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "simulator of Kubernetes GPU clusters with exact MIG geometry")
set(CPACK_PACKAGE_DESCRIPTION
    "Replays pod traces under placement policies, and reports fragmentation and\n\
pending time. Includes libmigpolicy, with its headers, for plug-ins.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# "migsim serve" loads the two libraries itself, so dpkg-shlibdeps does not find them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gnuplot-nox (>= 5.4) | gnuplot (>= 5.4), libcurl4, libmicrohttpd12")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, curl, gcc, pkg-config")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
