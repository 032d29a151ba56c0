// How sluice-flang tells the plugin of a directive. It compiles a copy of the
// source, with a call before and after the statement:
//
//   call sluice_mark(Number * NumMarkKinds + Kind)
//
// Both calls have the same Number.

#ifndef SLUICE_SUPPORT_FORTRANMARKS_H
#define SLUICE_SUPPORT_FORTRANMARKS_H

namespace sluice::fortran {

constexpr char MarkFunction[] = "sluice_mark";

/// An implied nest stands for a directive of OpenMP or OpenACC.
enum class MarkKind { End, Region, Nest, Implied };
constexpr unsigned NumMarkKinds = 8;

/// The plugin's option that the driver passes with such copies. Its value is
/// the debug information that the user wants ("none", "lines" or "full"), a
/// comma, and the folder under which a copy has its original's path.
constexpr char CopiesOption[] = "sluice-flang-copies";

} // namespace sluice::fortran

#endif
