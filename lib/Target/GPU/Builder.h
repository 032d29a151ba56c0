// Builds one device function. All that differs between NVPTX and AMDGPU is
// behind this class.

#ifndef SLUICE_TARGET_GPU_BUILDER_H
#define SLUICE_TARGET_GPU_BUILDER_H

#include "Machine.h"
#include "sluice/Target/Device/Kernels.h"
#include "llvm/IR/IRBuilder.h"

namespace sluice::gpu {

/// A module of device functions, which the driver loads as one.
struct Program {
  Program(const Machine &Target, llvm::LLVMContext &C, llvm::StringRef Name);
  ~Program();

  const Machine &Target;
  std::unique_ptr<llvm::Module> IR;
  /// The offsets are left to whoever writes the image.
  std::vector<Entry> Entries;
  std::string Plan;
};

/// Adds functions to a program through the builder that all devices share.
std::unique_ptr<device::Builder> irBuilder(Program &Into);

using Point = std::array<llvm::Value *, stream::NumDims>;

class Builder : public llvm::IRBuilder<> {
public:
  using Value = llvm::Value;

  /// Adds a function to Into, and leaves the builder at its start.
  Builder(Program &Into, EntryKind Kind, unsigned NumWords,
          unsigned ThreadsPerBlock);

  Entry &entry() { return Into.Entries[EntryIndex]; }
  const Machine &machine() const { return Into.Target; }
  /// Asks for few enough registers that this many blocks run at once.
  void setBlocksPerUnit(unsigned Blocks);

  Value *word(unsigned Index);
  Value *word32(unsigned Index) {
    return CreateTrunc(word(Index), getInt32Ty());
  }
  /// A word that is an address in device memory.
  Value *pointer(unsigned Index);

  Value *threadId();
  Value *blockId();
  void barrier();
  /// The V of the thread Distance lanes up or down; any value where there is no
  /// such lane. All lanes must get here together.
  Value *shuffle(Value *V, int Distance);
  /// An i32 that is the same in all lanes, in a form that shows it.
  Value *uniform(Value *V);
  /// The same i32, but LLVM will not look at how it was made.
  Value *opaque(Value *V);
  /// Pointer + Steps * Stride, for two signed i32. Where that is one
  /// instruction, no part of it is kept in registers across a loop.
  Value *advance(Value *Pointer, Value *Steps, Value *Stride);
  /// Keeps LLVM from computing V any later than here.
  void pin(Value *V);
  /// Starts to bring a cache line from memory, where the GPU can.
  void prefetch(Value *Address);
  /// Reserves more of the block's shared memory.
  Value *allocateShared(unsigned SizeInBytes);

  /// A variable, which ends up in a register.
  llvm::AllocaInst *variable(Value *Initial);
  Value *read(llvm::AllocaInst *Variable) {
    return CreateLoad(Variable->getAllocatedType(), Variable);
  }

  /// Conditions in which null stands for true.
  Value *both(Value *A, Value *B) {
    return A && B ? CreateLogicalAnd(A, B) : A ? A : B;
  }
  void emitIf(Value *Condition, llvm::function_ref<void()> Then,
              llvm::function_ref<void()> Else = nullptr);
  /// for (I = First; I < End; I += Step) Body(I), where an i32 is unsigned and
  /// an i64 signed.
  void emitLoop(Value *First, Value *End, Value *Step,
                llvm::function_ref<void(Value *)> Body);
  void emitWhile(llvm::function_ref<Value *()> Condition,
                 llvm::function_ref<void()> Body);

  /// Emits a node that is neither a leaf nor a memory access. It never fuses,
  /// traps or sets errno.
  Value *emitOperation(const stream::Node &N, llvm::ArrayRef<Value *> Operands);

private:
  bool isPTX() const { return machine().family() == Family::NVPTX; }
  Value *shuffle32(Value *V, int Distance);
  llvm::BasicBlock *newBlock(const char *Name);

  Program &Into;
  size_t EntryIndex;
  llvm::Function *F;
};

} // namespace sluice::gpu

#endif
