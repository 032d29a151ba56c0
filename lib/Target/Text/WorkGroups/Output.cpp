// The device builder whose output is text. A value is an expression, which is
// printed where it is used. Body.h decides which values of a kernel's own body
// get a variable.

#include "Function.h"
#include "sluice/Runtime/GPUPhases.h"
#include "sluice/Target/Text/Body.h"

using namespace sluice;
using namespace sluice::device;
using emit::Dialect;
using emit::Expr;
using llvm::ArrayRef;
using llvm::formatv;
using llvm::StringRef;
using stream::Node;
using stream::NodeId;

/// The device may be a CPU. Every device has twice this much local memory.
static constexpr Traits TextTraits = {/*MakesVectors=*/true, /*BlockSize=*/128,
                                      /*FoldBlockSize=*/128, /*FoldUnroll=*/1,
                                      /*MaxLocalInBytes=*/16 << 10};

static StringRef nameOf(Type Ty) {
  return emit::typeName(Ty.Bits).drop_front(Ty.IsSigned);
}

namespace {
class TextOutput final : public Builder, emit::Environment {
public:
  TextOutput(Dialect D, emit::Program &Into)
      : Builder(TextTraits), D(D), Into(Into) {}

  void function(const Signature &S, const Twine &Purpose,
                Statements Body) override {
    std::string Suffix = S.Kind == gpu::EntryKind::Claim   ? "_claim"
                         : S.Kind == gpu::EntryKind::Check ? "_check"
                                                           : "";
    if (isPhase(S.Kind))
      Suffix.append("_").append(nameOf(phaseOf(S.Kind)));
    F.emplace(D, Into, Suffix, S.Kind, S.NumWords, S.ThreadsPerBlock);
    IsInOrder = S.Kind == gpu::EntryKind::InOrder;
    Body();
    F->finish(Purpose);
    Into.Entries.back().IterationsPerThread = S.IterationsPerThread;
  }
  Value word(unsigned Word, const Twine &Name, Type Ty) override {
    Expr E = {Ty.IsSigned ? F->wide(Word, Name)
                          : F->scalar(Word, Name, Ty.Bits)};
    return wrap(E, Ty);
  }
  Ref array(unsigned Word, const Twine &Name, Type Ty, Use Used) override {
    return {wrap({F->pointer(Word, Name, pointee(Ty, Used))}, Ty), Used};
  }
  Ref local(const Twine &Name, Type Ty, unsigned Size) override {
    // Bools have no size that devices agree on.
    Type Stored = Ty.Bits == Bool.Bits ? Byte : Ty;
    return {wrap({F->local(Name, Stored.Bits, Size)}, Ty)};
  }
  Value id(Id Which, Type Ty, unsigned Dim) override {
    std::string Query = Which == Id::InBlock  ? F->localId(Dim)
                        : Which == Id::InGrid ? F->globalId(Dim)
                                              : F->groupId();
    return wrap({Query, Expr::Postfix}, ULong).to(Ty);
  }
  Value constant(Type Ty, uint64_t Bits) override {
    return wrap(printConstant(D, Ty.Bits, Bits), Ty.Bits).to(Ty);
  }
  Value let(const Twine &Name, Value V) override {
    return wrap({F->define(nameOf(V.Ty), Name, expr(V).Text)}, V.Ty);
  }
  Ref variable(const Twine &Name, Value Initial) override {
    std::string Taken = F->Scope.take(Name);
    F->line("{0} {1} = {2};", nameOf(Initial.Ty), Taken, expr(Initial).Text);
    return {wrap({Taken}, Initial.Ty)};
  }
  Value atomicAdd(const Ref &To, Value V) override {
    const char *Form =
        D == Dialect::SYCL
            ? "sycl::atomic_ref<uint, sycl::memory_order::relaxed, "
              "sycl::memory_scope::device>({0}).fetch_add({1})"
            : "atomic_add(&{0}, {1})";
    Expr Call = {formatv(Form, element(To).Text, expr(V).Text)};
    return let("before", wrap(Call, UInt));
  }
  void barrier(Memory Written) override {
    // That of SYCL always covers both.
    if (D == Dialect::OpenCL && Written == Memory::Device)
      return F->Out.line(
          "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    F->barrier();
  }
  Value operate(const Node &N, ArrayRef<Value> Operands) override {
    auto Printed = llvm::map_range(Operands, [&](Value V) { return expr(V); });
    return wrap(
        printOperation(D, N, Operands[0].Ty.Bits, llvm::to_vector<3>(Printed)),
        N.Ty);
  }
  Value convert(Value V, Type To) override {
    return wrap({"(" + nameOf(To) + ")" + expr(V).at(Expr::Unary), Expr::Unary},
                To);
  }
  /// Any but a plain access goes byte by byte.
  Value load(const Ref &From) override {
    if (From.Access == Ref::Plain)
      return wrap(element(From), From.Ty);
    const char *Form = D == Dialect::SYCL ? "sluice_load<{0}>({2})"
                                          : "as_{0}(vload{1}(0, {2}))";
    return wrap({inBytes(Form, From, 0), Expr::Postfix}, From.Ty);
  }
  void store(const Ref &To, Value V, Value Condition) override {
    const char *Form = D == Dialect::SYCL
                           ? "sluice_store<{0}>({2}, {3});"
                           : "vstore{1}(as_uchar{1}({3}), 0, {2});";
    F->Out.lineIf(Condition.is(true) ? "" : expr(Condition).Text,
                  To.Access == Ref::Plain
                      ? element(To).Text + " = " + expr(V).Text + ";"
                      : inBytes(Form, To, V));
  }
  void ifThen(Value Condition, Statements Then, Statements Else) override {
    if (Condition.is(true))
      return Then();
    F->open("if ({0})", expr(Condition).Text);
    Then();
    if (Else) {
      F->Out.otherwise();
      Else();
    }
    F->Out.close();
  }
  void loop(const Twine &Name, Value First, Value End, Value Step,
            llvm::function_ref<void(Value)> Body) override {
    std::string Counter = F->Scope.take(Name);
    F->open("for ({0} {1} = {2}; {1} < {3}; {4})", nameOf(End.Ty), Counter,
            expr(First).Text, expr(End).at(Expr::Sum),
            Step.is(1) ? "++" + Counter : Counter + " += " + expr(Step).Text);
    Body(wrap({Counter}, End.Ty));
    F->Out.close();
    F->Scope.release(Counter);
  }
  void loopWhile(const Ref &Condition, Statements Body) override {
    F->open("while ({0})", expr(Condition).Text);
    Body();
    F->Out.close();
  }
  Value binary(Operator O, Value Left, Value Right, Type Common) override {
    static constexpr StringRef Spellings[] = {"+", "-", "*",  "/",  "%",  ">>",
                                              "&", "<", ">=", "==", "!=", "&&"};
    Expr::Binding Binds = O <= Operator::Sub   ? Expr::Sum
                          : O <= Operator::Rem ? Expr::Product
                          : O <= Operator::And ? Expr::Bitwise
                          : O <= Operator::Ne  ? Expr::Comparison
                                               : Expr::Logical;
    // Compilers warn of a sum in a shift, and of || in &&, without parentheses.
    auto Tighter = Binds == Expr::Bitwise      ? Expr::Product
                   : Binds == Expr::Comparison ? Expr::Sum
                                               : Expr::Binding(Binds + 1);
    Expr X = expr(Left);
    bool Chains = Binds >= Expr::Sum ||
                  (Binds == Expr::Logical && !StringRef(X.Text).contains("||"));
    return wrap({X.at(Chains ? Binds : Tighter) + " " + Spellings[unsigned(O)] +
                     " " + expr(Right).at(Tighter),
                 Binds},
                O < Operator::Lt ? Common : Bool);
  }
  Ref tap(const Iteration &I, const Node &N) override {
    const stream::Stream &S = I.Nest.K.Streams[N.Index];
    Ref Stream = I.Nest.stream(N.Index);
    emit::Point Counters, Strides;
    for (unsigned Dim = I.Nest.K.firstDim(); Dim < stream::NumDims; ++Dim) {
      Counters[Dim] = expr(I.counter(Dim)).at(Expr::Unary);
      if (!S.StrideInBytes[Dim])
        Strides[Dim] = F->stride(
            I.Nest.Words.stride(N.Index, Dim),
            expr(Stream.Base).Text + "_d" + I.Nest.counter(Dim), S.Ty);
      else if (S.varies(Dim))
        Strides[Dim] = llvm::itostr(*S.StrideInBytes[Dim] / int(bytesOf(S.Ty)));
    }
    return Stream[wrap(
        {emit::subscriptOf(Counters, N.Offset, Strides), Expr::Sum}, Long)];
  }
  void run(llvm::MutableArrayRef<Iteration> Iterations,
           const std::vector<bool> &Wanted, ArrayRef<NodeId> Results) override {
    NowWanted = &Wanted;
    for (Iteration &I : Iterations) {
      Now = &I;
      const stream::Kernel &K = I.Nest.K;
      auto Printed = printBody(D, F->Out, F->Scope, K, Wanted, *this, Results);
      for (auto [Id, Result] : llvm::zip(Results, Printed))
        I[Id] = wrap(Result, K.Nodes[Id].Ty);
    }
  }

private:
  Expr leaf(NodeId Id) override {
    return expr((*NowWanted)[Id] ? Now->leaf(Now->Nest.K.Nodes[Id])
                                 : (*Now)[Id]);
  }
  Ref access(NodeId Id, const Expr &Offset) {
    return Now->access(Now->Nest.K.Nodes[Id], wrap(Offset, ULong));
  }
  Expr read(NodeId Id, const Expr &Offset) override {
    return expr(access(Id, Offset));
  }
  void write(NodeId Id, const Expr &Offset, const Expr &Stored,
             const Expr &Mask) override {
    Ref To = access(Id, Offset);
    To.set(wrap(Stored, To.Ty),
           (Mask ? wrap(Mask, Bool) : true) && Now->Counts);
  }
  void domainError(const Expr &Condition) override {
    Now->domainError(wrap(Condition, Bool));
  }

  Value wrap(Expr E, Type Ty) {
    Values.push_back(std::move(E));
    return {this, Ty, Values.size() - 1};
  }
  Expr expr(Value V) const {
    return V.Owner ? Values[V.Handle] : Expr(Twine(V.Handle));
  }
  /// Intel's vectoriser moves a work-item's masked loads ahead of the stores of
  /// its earlier iterations, unless they are volatile.
  std::string pointee(Type Ty, Use Used) const {
    llvm::StringRef Written = IsInOrder ? "volatile " : "";
    return ((Used == Use::Read ? "const " : Written) + nameOf(Ty)).str();
  }
  std::string inBytes(const char *Form, const Ref &R, Value V) const {
    std::string Base = expr(R.Base).Text;
    // The functions for unaligned accesses take no volatile pointer.
    if (IsInOrder && R.Used == Use::Written && R.Access != Ref::Plain)
      Base.insert(0, "(" + F->pointerTo(nameOf(R.Base.Ty)) + ")");
    return formatv(/*Validate=*/false, Form, nameOf(R.Ty), bytesOf(R.Ty.Bits),
                   Base + " + " + expr(R.Index.value_or(0)).at(Expr::Product),
                   expr(V).Text);
  }
  Expr element(const Ref &R) const {
    if (!R.Index)
      return expr(R.Base);
    if (R.Ty.Bits == R.Base.Ty.Bits)
      return {expr(R.Base).Text + "[" + expr(*R.Index).Text + "]",
              Expr::Postfix};
    std::string Pointer = F->pointerTo(pointee(R.Ty, R.Used));
    return {"*(" + Pointer + inBytes(")({2})", R, 0), Expr::Unary};
  }

  Dialect D;
  emit::Program &Into;
  std::optional<emit::DeviceFunction> F;
  bool IsInOrder = false;
  std::vector<Expr> Values;
  /// What `run` is printing.
  Iteration *Now = nullptr;
  const std::vector<bool> *NowWanted = nullptr;
};
} // namespace

std::unique_ptr<Builder> emit::textBuilder(Dialect D, Program &Into) {
  return std::make_unique<TextOutput>(D, Into);
}
