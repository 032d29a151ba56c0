// A GPU architecture, and the way from LLVM IR to code that its driver loads.

#ifndef SLUICE_TARGET_GPU_MACHINE_H
#define SLUICE_TARGET_GPU_MACHINE_H

#include "llvm/IR/DebugLoc.h"
#include "llvm/Support/Error.h"
#include <memory>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace sluice::gpu {

enum class Family { NVPTX, AMDGPU };

class Machine {
public:
  /// Refusals of this object point at Where.
  static llvm::Expected<Machine> create(Family Kind, llvm::StringRef Name,
                                        llvm::DebugLoc Where);

  Family family() const { return Kind; }
  llvm::StringRef name() const { return Name; }
  /// Threads that run in step and can shuffle.
  unsigned lanes() const;

  std::unique_ptr<llvm::Module> createModule(llvm::LLVMContext &C,
                                             llvm::StringRef ModuleName) const;
  llvm::Error optimize(llvm::Module &M) const;
  /// Gives PTX, or a linked code object.
  llvm::Expected<std::string> compile(llvm::Module &M) const;
  /// Adds to PTX some zeros and its machine code, if ptxas is found and can
  /// make that. The driver then need not compile it.
  std::string withMachineCode(std::string Code) const;
  llvm::StringRef extension() const {
    return Kind == Family::NVPTX ? ".ptx" : ".hsaco";
  }

private:
  llvm::Error fail(const llvm::Twine &Why) const;
  llvm::Expected<std::string> link(llvm::StringRef Object) const;
  llvm::Expected<std::string>
  runTool(llvm::StringRef Path, llvm::SmallVector<llvm::StringRef> Arguments,
          llvm::StringRef Input, bool IsQuiet) const;

  Family Kind = Family::NVPTX;
  std::string Name;
  llvm::DebugLoc Where;
  std::shared_ptr<llvm::TargetMachine> Backend;
};

} // namespace sluice::gpu

#endif
