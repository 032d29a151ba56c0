// Tells the journal what the members of structs are called.

#ifndef SLUICE_FRONTEND_MEMBERNAMES_H
#define SLUICE_FRONTEND_MEMBERNAMES_H

namespace clang {
class RecordDecl;
} // namespace clang

namespace llvm {
class Module;
} // namespace llvm

namespace sluice {

/// Skips a record whose members are not one to one those of its type in IR.
void noteMemberNames(const clang::RecordDecl &Record, llvm::Module &M);

} // namespace sluice

#endif
