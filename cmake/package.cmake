# The Debian package: the command, the libraries, the headers and the manual.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The bide maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "JavaScript engine and async runtime")
set(CPACK_PACKAGE_DESCRIPTION "A small, fast JavaScript engine that runs Node programs, as a command and a C library.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION javascript)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

# These are loaded on first use, so dpkg-shlibdeps cannot see them. ICU's symbols carry its version.
file(STRINGS ${BIDE_ICU_INCLUDE}/unicode/uvernum.h icu_version REGEX "^#define U_ICU_VERSION_MAJOR_NUM")
string(REGEX MATCH "[0-9]+" icu_version "${icu_version}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libicu${icu_version}, libssl3, libbrotli1, libzstd1, libnghttp2-14, libc-ares2, libedit2, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcapstone4")

# llhttp is compiled in, and its licence asks that its notice go with it.
install(FILES /usr/share/doc/node-llhttp/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME llhttp-copyright OPTIONAL)
include(CPack)
