// If no turn lies between two columns, the tests have period 2 there
// (Colours.h). So two neighbours in each row show them all.

#include "FoldedColours.h"
#include "Colours.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::NodeId;

std::array<Value *, 2> cpu::findChessboard(IRBuilderBase &B,
                                           const FoldedForm &Form,
                                           const Arguments &Args,
                                           const Position &At, Value *Last) {
  const stream::Kernel &K = Form.Interior;
  const std::vector<NodeId> Turns = *findTurns(K, Form.ColourTests);
  auto Evaluate = [&](ArrayRef<NodeId> Roots, unsigned Row, Value *X) {
    Body Values(B, K, Args, Form.Set, 1,
                {At[0], B.CreateAdd(At[RowDim], B.getInt64(Row)), X}, nullptr);
    for (auto [Id, IsNeeded] : enumerate(K.slice(Roots)))
      if (IsNeeded)
        Values.emit(Id);
    return Values;
  };
  std::array<Value *, 2> Holds = {};
  auto Require = [&](unsigned Colour, Value *Condition) {
    Holds[Colour] = bothMasks(B, Holds[Colour], B.CreateFreeze(Condition));
  };
  for (unsigned Row = 0; Row != Form.NumRows; ++Row) {
    Body AtFirst = Evaluate(Turns, Row, At[InnerDim]),
         AtLast = Evaluate(Turns, Row, Last);
    for (NodeId Id : Turns)
      for (unsigned Colour : {0, 1})
        Require(Colour, B.CreateICmpEQ(B.CreateIsNeg(AtFirst[Id]),
                                       B.CreateIsNeg(AtLast[Id])));
    for (unsigned Column : {0, 1}) {
      Body Values = Evaluate(Form.ColourTests, Row,
                             B.CreateAdd(At[InnerDim], B.getInt64(Column)));
      Value *Passes = nullptr;
      for (NodeId Test : Form.ColourTests)
        Passes = bothMasks(B, Passes, Values[Test]);
      Require((Row + Column) % 2, Passes);
      Require((Row + Column + 1) % 2, B.CreateNot(Passes));
    }
  }
  return Holds;
}
