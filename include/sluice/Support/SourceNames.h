// What the source calls a value of the IR. Clang names values after variables
// and members, but LLVM appends a number to a name that is taken, so that `u1`
// may be `u` or `u1`. The front end therefore lists the declared names that end
// in a digit. The list goes when the journal is closed.

#ifndef SLUICE_SUPPORT_SOURCENAMES_H
#define SLUICE_SUPPORT_SOURCENAMES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <string>

namespace llvm {
class Module;
class Value;
} // namespace llvm

namespace sluice {

/// Scope is the line of the function that has these variables, or AllMembers.
void listNumberedNames(llvm::Module &M, unsigned Scope,
                       llvm::ArrayRef<llvm::StringRef> Names);
constexpr unsigned AllMembers = 0;

/// Of a variable's storage, a parameter or a member's address. It has no scope,
/// and no suffix of LLVM's.
std::string declaredName(const llvm::Value &V);

/// Whether flang has mangled this name of a symbol or a type.
bool isFlangName(llvm::StringRef Name);

/// Undoes the mangling of C++ or of flang.
std::string unmangled(llvm::StringRef Name);

} // namespace sluice

#endif
