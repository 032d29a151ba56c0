// Copies a box of cells between two views. The back end uses it to bring a
// cascade's results home.

#include "Cascade.h"

using namespace llvm;
using namespace sluice;
using stream::NumDims;

static constexpr unsigned BlockSize = 256;

void gpu::emitCopyBox(Program &Into) {
  Builder B(Into, EntryKind::CopyBox, NumCopyWords, BlockSize);
  Value *Volume = B.getInt64(1);
  for (unsigned Dim = 0; Dim < NumDims; ++Dim)
    Volume = B.CreateMul(Volume, B.word(CopyExtentWord + Dim));
  Value *Block = B.CreateMul(B.blockId(), B.getInt32(BlockSize));
  Value *First = B.CreateZExt(B.CreateAdd(Block, B.threadId()), B.getInt64Ty());
  B.emitLoop(First, Volume, B.word(CopyGridSizeWord), [&](Value *Number) {
    Value *From = B.pointer(CopyFromWord), *To = B.pointer(CopyToWord);
    for (unsigned Dim = NumDims; Dim-- > 0;) {
      Value *Extent = B.word(CopyExtentWord + Dim);
      Value *Rest = Dim ? B.CreateUDiv(Number, Extent) : B.getInt64(0);
      Value *Counter = B.CreateSub(Number, B.CreateMul(Rest, Extent));
      From = B.CreatePtrAdd(
          From, B.CreateMul(Counter, B.word(CopyFromWord + 1 + Dim)));
      To = B.CreatePtrAdd(To,
                          B.CreateMul(Counter, B.word(CopyToWord + 1 + Dim)));
      Number = Rest;
    }
    for (unsigned Size : {1, 2, 4, 8})
      B.emitIf(B.CreateICmpEQ(B.word(CopyElementSizeWord), B.getInt64(Size)),
               [&] {
                 B.CreateStore(B.CreateLoad(B.getIntNTy(8 * Size), From), To);
               });
  });
  B.CreateRetVoid();
}
