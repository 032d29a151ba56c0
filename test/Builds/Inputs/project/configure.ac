AC_INIT([smooth], [1])
AC_PROG_CC
AC_CHECK_LIB([m], [cos])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
