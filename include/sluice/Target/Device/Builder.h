// Builds device functions, whether they become LLVM IR or the text of SYCL or
// OpenCL C. Names show only in text, where they are made safe and unique.
//
//   Ref Sums = B.array(0, "sums", UInt, Use::Written);
//   Value Me = B.let("me", B.id(Id::InGrid));
//   B.ifThen(Me < B.word(1, "count", UInt), [&] { Sums[Me].set(Me * 2); });
//
// Text evaluates a value where it is used, and IR where it is made. So give it
// to `let` if it is used after a barrier, or after a write to what it reads.

#ifndef SLUICE_TARGET_DEVICE_BUILDER_H
#define SLUICE_TARGET_DEVICE_BUILDER_H

#include "sluice/Runtime/GPUImage.h"
#include "sluice/Stream/IR.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"

namespace sluice::device {

class Builder;
class Iteration;

/// A type of Stream IR, whose integers are unsigned; or Long.
struct Type {
  constexpr Type(stream::Type Bits, bool IsSigned = false)
      : Bits(Bits), IsSigned(IsSigned) {}
  stream::Type Bits;
  bool IsSigned;
};
constexpr Type Bool = stream::Type::I1, Byte = stream::Type::I8,
               UInt = stream::Type::I32, ULong = stream::Type::I64,
               Long = {stream::Type::I64, true};

struct Value {
  /// A literal, which takes the type of what it meets.
  Value(int64_t Literal = 0) : Handle(Literal) {}
  Value(Builder *Owner, Type Ty, size_t Handle)
      : Owner(Owner), Ty(Ty), Handle(int64_t(Handle)) {}

  bool is(int64_t Literal) const { return !Owner && Handle == Literal; }
  /// Converts between integer types, as C does.
  Value to(Type To) const;

  /// Null for a literal.
  Builder *Owner = nullptr;
  Type Ty = Long;
  int64_t Handle;
};

/// These work on integers as in C, but / and % take no negative number, and &&
/// may evaluate both sides.
enum class Operator { Add, Sub, Mul, Div, Rem, Shr, And, Lt, Ge, Eq, Ne, Both };
Value apply(Operator O, Value A, Value B);
inline Value operator+(Value A, Value B) { return apply(Operator::Add, A, B); }
inline Value operator-(Value A, Value B) { return apply(Operator::Sub, A, B); }
inline Value operator*(Value A, Value B) { return apply(Operator::Mul, A, B); }
inline Value operator/(Value A, Value B) { return apply(Operator::Div, A, B); }
inline Value operator%(Value A, Value B) { return apply(Operator::Rem, A, B); }
inline Value operator>>(Value A, Value B) { return apply(Operator::Shr, A, B); }
inline Value operator&(Value A, Value B) { return apply(Operator::And, A, B); }
inline Value operator<(Value A, Value B) { return apply(Operator::Lt, A, B); }
inline Value operator>=(Value A, Value B) { return apply(Operator::Ge, A, B); }
inline Value operator==(Value A, Value B) { return apply(Operator::Eq, A, B); }
inline Value operator!=(Value A, Value B) { return apply(Operator::Ne, A, B); }
Value operator&&(Value A, Value B);
Value select(Value Condition, Value Then, Value Else);
/// The bits of V, zero-extended to 64.
Value toWord(Value V);
Value fromWord(Value Word, Type Ty);

/// Whether any thread of the function writes to an array.
enum class Use { Read, Written };

/// A variable, an array, or an element of one.
struct Ref {
  Ref operator[](Value At) const { return {Base, Used, At}; }
  operator Value() const;
  void set(Value V, Value Condition = true) const;

  /// The variable or the array. Its type is that of the elements.
  Value Base;
  Use Used = Use::Written;
  std::optional<Value> Index;
  /// In an array of bytes this may be any type. The access is then Mixed if
  /// another type may have been written there.
  Type Ty = Base.Ty;
  enum { Plain, Mixed, Unaligned } Access = Plain;
};

using Point = std::array<Value, stream::NumDims>;

/// The number of a thread in its block or in the grid, and that of its block.
enum class Id { InBlock, InGrid, Block };

/// The arrays of a block, or those and the device's.
enum class Memory { Local, Device };

/// What the algorithms need to know of a kind of device.
struct Traits {
  /// Whether its compiler makes vectors of neighbouring threads, for which it
  /// must see that they take neighbouring cells of one row.
  bool MakesVectors;
  /// Threads in a block of independent iterations, and of an ordered fold.
  unsigned BlockSize, FoldBlockSize;
  /// The terms that an ordered fold takes in one trip of its loop.
  unsigned FoldUnroll;
  unsigned MaxLocalInBytes;
};

struct Signature {
  gpu::EntryKind Kind;
  unsigned NumWords, ThreadsPerBlock, IterationsPerThread = 1;
};

class Builder {
public:
  using Twine = llvm::Twine;
  using Statements = llvm::function_ref<void()>;

  explicit Builder(const Traits &Device) : Device(Device) {}
  virtual ~Builder() = default;

  /// Adds a function. Everything below is called inside a Body.
  virtual void function(const Signature &S, const Twine &Purpose,
                        Statements Body) = 0;

  /// An argument, and one that is an address in device memory.
  virtual Value word(unsigned Word, const Twine &Name, Type Ty) = 0;
  virtual Ref array(unsigned Word, const Twine &Name, Type Ty, Use Used) = 0;
  /// An array that the threads of a block share.
  virtual Ref local(const Twine &Name, Type Ty, unsigned Size) = 0;
  /// Only a function of kind Grid has more than the inner dimension.
  virtual Value id(Id Which, Type Ty = UInt,
                   unsigned Dim = stream::InnerDim) = 0;

  virtual Value constant(Type Ty, uint64_t Bits) = 0;
  /// Evaluates V here, once.
  virtual Value let(const Twine &Name, Value V) = 0;
  virtual Ref variable(const Twine &Name, Value Initial) = 0;
  /// Adds to a UInt in device memory, and gives what it held. This is one step
  /// for all threads of the grid, but it orders no other access.
  virtual Value atomicAdd(const Ref &To, Value V) = 0;

  virtual void ifThen(Value Condition, Statements Then,
                      Statements Else = nullptr) = 0;
  /// for (I = First; I < End; I += Step) Body(I), with the type of End.
  virtual void loop(const Twine &Name, Value First, Value End, Value Step,
                    llvm::function_ref<void(Value)> Body) = 0;
  virtual void loopWhile(const Ref &Condition, Statements Body) = 0;
  /// Waits for the block's threads, and for their writes to this memory.
  virtual void barrier(Memory Written = Memory::Local) = 0;

  /// Arithmetic of Stream IR, with the host's bits.
  virtual Value operate(const stream::Node &N,
                        llvm::ArrayRef<Value> Operands) = 0;
  /// The element of a load or a store.
  virtual Ref tap(const Iteration &I, const stream::Node &N) = 0;
  /// Runs the wanted nodes of iterations that are independent of each other.
  /// Each holds the values of the other nodes that those use, and gets the
  /// values of Results.
  virtual void run(llvm::MutableArrayRef<Iteration> Iterations,
                   const std::vector<bool> &Wanted,
                   llvm::ArrayRef<stream::NodeId> Results = {}) = 0;

  /// What is behind the operators of Value and Ref.
  virtual Value convert(Value V, Type To) = 0;
  virtual Value binary(Operator O, Value A, Value B, Type Common) = 0;
  virtual Value load(const Ref &From) = 0;
  virtual void store(const Ref &To, Value V, Value Condition) = 0;

  const Traits Device;
};

} // namespace sluice::device

#endif
