// Follows a variable's address, through calls and other variables, to find
// whether an OpenMP construct may write through it.

#ifndef SLUICE_EXTRACT_ADDRESSFLOW_H
#define SLUICE_EXTRACT_ADDRESSFLOW_H

#include "TeamCode.h"
#include <set>

namespace sluice {

/// Answers one question.
class AddressFlow {
public:
  using Runners = llvm::function_ref<Runner::Kind(const llvm::BasicBlock &)>;
  /// Blocks that all threads run may write, and those of nobody do not count.
  explicit AddressFlow(Runners WhoRuns) : WhoRuns(WhoRuns) {}

  /// A use that loses the address, or writes inside a construct; or null.
  const llvm::Instruction *findCulprit(const llvm::Value &Variable);
  const llvm::Instruction *findCulprit(const llvm::Use &Address);

private:
  /// A pointer, the number of loads from it to the address, and whether its
  /// function was called from inside a construct.
  using Item = std::tuple<const llvm::Value *, unsigned, bool>;
  using Frame = std::pair<const llvm::Function *, bool>;

  const llvm::Instruction *followAll();
  bool follow(const llvm::Use &U, unsigned Depth, bool CalledInside);
  bool followCall(const llvm::Use &U, unsigned Depth, bool CalledInside,
                  bool IsInside);
  bool noteHolder(const llvm::Value *Address, unsigned Depth,
                  bool CalledInside);
  void passResults(Frame Of);

  Runners WhoRuns;
  llvm::SetVector<Item, std::vector<Item>, std::set<Item>> Items;
  std::map<Frame, std::set<unsigned>> Results;
  std::map<Frame, llvm::SmallVector<std::pair<const llvm::CallBase *, bool>>>
      Calls;
};

} // namespace sluice

#endif
