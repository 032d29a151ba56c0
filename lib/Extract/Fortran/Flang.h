// The steps that bring flang's IR into the form that a C nest has. The first
// few change the module, and the others only the copy of a nest.

#ifndef SLUICE_EXTRACT_FORTRAN_FLANG_H
#define SLUICE_EXTRACT_FORTRAN_FLANG_H

#include "../Prepare.h"
#include "llvm/IR/IRBuilder.h"

namespace sluice::fortran {

/// On each function of a module with marks, and so on the copy of each nest.
constexpr llvm::StringLiteral FortranAttribute = "sluice-fortran";
/// On a copy that equals the source only if its iterations are independent.
constexpr llvm::StringLiteral IndependentAttribute = "sluice-independent";
/// On a dummy argument: how much it points to, unless it is absent.
constexpr llvm::StringLiteral BytesAttribute = "sluice-bytes";

inline bool isFortran(const llvm::Function &F) {
  return F.hasFnAttribute(FortranAttribute);
}

/// The rest of the name of the function of flang's library that V calls.
llvm::StringRef libraryCallee(const llvm::Value &V);

/// Gives variables and components their names, and dummy arguments their
/// sizes, from debug information (Declarations.cpp).
void noteDeclarations(llvm::Module &M);
/// The value of BytesAttribute, or 0.
uint64_t bytesBehind(const llvm::Value &Dummy);

/// Notes the likely lower bounds of each array that has a descriptor
/// (Descriptors.cpp).
void noteLowerBounds(llvm::Module &M);
void splitDescriptorCopies(PreparedNest &Nest, Variant &Which);

/// Does the usual `move_alloc` in line, so that a region can follow the arrays
/// (Library.cpp).
void expandMoves(llvm::Function &F);
/// Whether the library's function works on whole arrays, and may become loops.
bool isArrayCall(const llvm::Value &V);
void expandArrayCalls(PreparedNest &Nest);
/// Succeeds unless the callee is flang's or OpenMP's.
llvm::Error refuseLibraryCall(const llvm::CallBase &Call,
                              const llvm::DebugLoc &Where);

/// Runs each `!$omp parallel` as a team of one thread would (Teams.cpp).
void serialiseTeams(PreparedNest &Nest);
/// Refuses if a larger team might give something else (TeamVariables.cpp).
llvm::Error checkTeams(const MarkedCode &Code);
/// The function that V hands to a team, or null.
llvm::Function *teamBodyOf(const llvm::Value &V);
/// Gives the loops of such a team the shape of the source's.
void restoreTeamLoops(llvm::Function &Body, CopyAnalyses &Analyses);

/// Lets the copy rely on Condition, which the stub checks (Assumptions.cpp).
void assume(PreparedNest &Nest, llvm::IRBuilderBase &B, llvm::Value *Condition);
/// Whether V is read from a descriptor, as the stride of its first dimension.
bool isFirstStride(const PreparedNest &Nest, llvm::Value *V);
/// For a fresh copy: it expands teams and the library's calls, and assumes the
/// usual of dummy arguments, strides and shifts.
void expandCopy(PreparedNest &Nest, Variant &Which);

/// Once calls are inlined: all the steps that follow here.
llvm::Error respellCopy(PreparedNest &Nest, CopyAnalyses &Analyses);

/// A loop as flang writes it, with a second counter that runs down to zero.
struct DoLoop {
  llvm::BranchInst *Test;
  llvm::PHINode *Counter;
  llvm::Value *Start, *NumTrips;
  int64_t Step;
};
std::optional<DoLoop> matchDoLoop(const llvm::Loop &L);
/// Has such loops test their own counters (DoLoops.cpp).
void respellDoLoops(llvm::Function &Body, CopyAnalyses &Analyses);

/// Computes each element of a temporary array where it is read
/// (Temporaries.cpp).
llvm::Error removeTemporaries(PreparedNest &Nest, CopyAnalyses &Analyses);

/// Spells out conversions, `mod`, complex `abs` and `maxval` (Arithmetic.cpp).
void respellArithmetic(llvm::Function &Body, CopyAnalyses &Analyses);
void splitComplexNumbers(llvm::Function &Body, CopyAnalyses &Analyses);
/// The next value of `maxval` or `minval`, in the form that Folds.cpp knows.
llvm::Value *emitExtreme(llvm::IRBuilderBase &B, llvm::CmpInst::Predicate Beats,
                         llvm::Value *Element, llvm::Value *Running);

} // namespace sluice::fortran

#endif
