add_plugin(screen HEADER curses.h PACKAGE libncurses-dev LIBRARIES ncursesw tinfo)
add_plugin(http HEADER microhttpd.h PACKAGE libmicrohttpd-dev LIBRARIES microhttpd)

install(DIRECTORY deploy DESTINATION ${CMAKE_INSTALL_DATADIR}/joulekit USE_SOURCE_PERMISSIONS)
