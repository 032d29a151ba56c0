// The function that runs the assignments of several launches. A block finds its
// slot, and then all its threads take the same branches.

#include "sluice/Target/Device/Kernels.h"
#include "sluice/Target/Device/Merging.h"

using namespace sluice;
using namespace sluice::device;
using gpu::Step;
using stream::NumDims;
using stream::Op;

/// Sets Mine to this block's slot, which is one of [First, End).
static void findSlot(Builder &B, llvm::ArrayRef<Ref> Mine, unsigned First,
                     unsigned End) {
  if (First + 1 == End) {
    for (auto [Word, Variable] : llvm::enumerate(Mine))
      Variable.set(B.word(First * gpu::NumSlotWords + Word, "word", Long));
    return;
  }
  const unsigned Middle = (First + End) / 2;
  B.ifThen(
      B.id(Id::Block) < B.word(Middle * gpu::NumSlotWords + gpu::FirstBlockWord,
                               "first_block", UInt),
      [&] { findSlot(B, Mine, First, Middle); },
      [&] { findSlot(B, Mine, Middle, End); });
}

static Value fieldOf(Value Word, unsigned Field, unsigned Bits) {
  return (Word >> int64_t(Field) * Bits & (1 << Bits) - 1).to(UInt);
}

/// Takes the first operand through the steps of this form.
static void takeSteps(Builder &B, Value Form, llvm::ArrayRef<Ref> From) {
  const Ref &X = From[0];
  for (unsigned Number = 0; Number != gpu::NumSteps; ++Number) {
    const Ref &Y = From[Number + 1];
    auto Case = [&](Step Which, Op Opcode, llvm::ArrayRef<Value> Operands) {
      B.ifThen(fieldOf(Form, Number, gpu::FormBits) == int64_t(Which),
               [&] { X.set(B.operate({Opcode, X.Ty.Bits}, Operands)); });
    };
    Case(Step::Negate, Op::FNeg, {X});
    Case(Step::Add, Op::FAdd, {X, Y});
    Case(Step::Subtract, Op::FSub, {X, Y});
    Case(Step::SubtractFrom, Op::FSub, {Y, X});
    Case(Step::Multiply, Op::FMul, {X, Y});
    if (!Number)
      Case(Step::MultiplyAdd, Op::Fma, {X, Y, From.back()});
  }
}

/// Runs one iteration of the slot's assignment, whose elements have this type.
static void assign(Builder &B, llvm::ArrayRef<Ref> Slot, const Point &At,
                   stream::Type Ty) {
  auto ViewOf = [&](unsigned Number) {
    return Slot.slice(gpu::ViewsWord + Number * (1 + NumDims));
  };
  auto CellOf = [&](llvm::ArrayRef<Ref> View) {
    Value Address = View[0];
    for (unsigned Dim = 0; Dim != NumDims; ++Dim)
      Address = Address + At[Dim] * View[1 + Dim];
    Ref Cell =
        B.array(gpu::MergerOriginWord, "memory", Byte, Use::Written)[Address];
    Cell.Ty = Ty;
    return Cell;
  };
  Value Form = Slot[gpu::FormWord];
  Value Loaded = fieldOf(Form, gpu::NumSteps + 1, gpu::FormBits);
  std::vector<Ref> From;
  for (unsigned Number = 0; Number != gpu::NumOperands; ++Number) {
    llvm::ArrayRef<Ref> View = ViewOf(1 + Number);
    From.push_back(B.variable("operand", fromWord(View[0], Ty)));
    B.ifThen((Loaded & 1 << Number) != 0,
             [&] { From.back().set(CellOf(View)); });
  }
  if (isFloat(Ty))
    takeSteps(B, Form, From);
  CellOf(ViewOf(0)).set(From[0]);
}

void device::buildMerger(Builder &B) {
  Signature S = {gpu::EntryKind::CopyBox, gpu::NumMergerWords,
                 B.Device.BlockSize};
  B.function(S, "Runs several simple nests side by side.", [&] {
    std::vector<Ref> Slot;
    Slot.reserve(gpu::NumSlotWords);
    for (unsigned Word = 0; Word != gpu::NumSlotWords; ++Word)
      Slot.push_back(B.variable("slot", B.constant(Long, 0)));
    findSlot(B, Slot, 0, gpu::NumSlots);
    Value Block = B.id(Id::Block) - Value(Slot[gpu::FirstBlockWord]).to(UInt);
    Value Number = Block * S.ThreadsPerBlock + B.id(Id::InBlock);
    auto Shape = [&](unsigned Field) {
      return fieldOf(Slot[gpu::ShapeWord], Field, gpu::FieldBits);
    };
    B.ifThen(Number < Shape(0), [&] {
      const Point At = pointOf(Number, {Shape(0), Shape(1), Shape(2)}, 0);
      Value Size = fieldOf(Slot[gpu::FormWord], gpu::NumSteps, gpu::FormBits);
      // Without a step, a float is only moved, and so may be an integer's bits.
      for (stream::Type Ty : {stream::Type::I8, stream::Type::I16,
                              stream::Type::F32, stream::Type::F64})
        B.ifThen(Size == bytesOf(Ty), [&] { assign(B, Slot, At, Ty); });
    });
  });
}
