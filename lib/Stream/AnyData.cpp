#include "sluice/Stream/AnyData.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

bool sluice::stream::takesAnyData(const Kernel &K) {
  return llvm::all_of(K.Nodes, [&](const Node &N) {
    if (isDivision(N.Opcode)) {
      const Node &Divisor = K.Nodes[N.Operands[1]];
      return Divisor.Opcode == Op::Constant && Divisor.Index &&
             Divisor.Index != llvm::maxUIntN(8 * bytesOf(Divisor.Ty));
    }
    return !N.isIndirect() && !N.SetsErrno &&
           !(N.isTap() && K.windowOf(N).Conditional);
  });
}
