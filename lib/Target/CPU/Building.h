// Small pieces of LLVM IR that all CPU code is built from.

#ifndef SLUICE_TARGET_CPU_BUILDING_H
#define SLUICE_TARGET_CPU_BUILDING_H

#include "Isa.h"
#include "sluice/Target/Target.h"
#include "llvm/IR/IRBuilder.h"

namespace sluice::cpu {

/// A local variable, which is set to Initial where B is.
llvm::AllocaInst *createVariable(llvm::IRBuilderBase &B, llvm::Value *Initial);
llvm::Value *valueOf(llvm::IRBuilderBase &B, llvm::AllocaInst *Variable);

/// In an array of 64-bit words, such as a launch's arguments or a box.
llvm::Value *wordAt(llvm::IRBuilderBase &B, llvm::Value *Words, unsigned Index);
llvm::Value *loadWord(llvm::IRBuilderBase &B, llvm::Value *Words,
                      unsigned Index);

/// The last Shift lanes of Left, and then the first of Right. Shift is less
/// than their length.
llvm::Value *shiftLanes(llvm::IRBuilderBase &B, llvm::Value *Left,
                        llvm::Value *Right, unsigned Shift, const Isa &Set);

/// For each of 8 or 16 indices, that 32-bit word of Vector, as a float. The
/// processor must have permutes.
llvm::Value *pickWords(llvm::IRBuilderBase &B, llvm::Value *Vector,
                       llvm::Value *Indices);

/// Starts to bring a line into the second-level cache.
void emitPrefetch(llvm::IRBuilderBase &B, llvm::Value *Address);

/// Emits `for (I = First; I < End; I += Step)`, whose code is final: LLVM
/// neither unrolls nor vectorises it. Carried are values that pass from each
/// iteration to the next; Emit updates them, and they end as the last ones.
void emitLoop(llvm::IRBuilderBase &B, llvm::Value *First, llvm::Value *End,
              int64_t Step, llvm::MutableArrayRef<llvm::Value *> Carried,
              llvm::function_ref<void(llvm::Value *I)> Emit);

void emitIf(llvm::IRBuilderBase &B, llvm::Value *Condition,
            llvm::function_ref<void()> Emit,
            llvm::function_ref<void()> EmitElse = nullptr);

void emitRarely(llvm::IRBuilderBase &B, llvm::Value *Condition,
                llvm::function_ref<void()> Emit,
                llvm::function_ref<void()> EmitElse = nullptr);
/// For a test that holds in all lanes of nearly every vector. Returns the value
/// of the side that ran.
llvm::Value *emitIfAll(llvm::IRBuilderBase &B, llvm::Value *Lanes,
                       llvm::function_ref<llvm::Value *()> Emit,
                       llvm::function_ref<llvm::Value *()> EmitElse);

/// Emit updates Carried, which stay as they were if the condition fails. One
/// that was null is then 0.
void emitIfCarrying(llvm::IRBuilderBase &B, llvm::Value *Condition,
                    llvm::MutableArrayRef<llvm::Value *> Carried,
                    llvm::function_ref<void()> Emit);

/// Moves variables to registers, merges equal computations and lifts them out
/// of loops. The passes that would do so have already run, or never do.
void finishFunction(llvm::Function &F);

Image embedConstant(llvm::Module &Host, llvm::Constant *Contents);

} // namespace sluice::cpu

#endif
