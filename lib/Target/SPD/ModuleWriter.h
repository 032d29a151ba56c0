// Writes the statements of one SPD module, and keeps its names apart.

#ifndef SLUICE_TARGET_SPD_MODULEWRITER_H
#define SLUICE_TARGET_SPD_MODULEWRITER_H

#include "sluice/SPD/Netlist.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/Twine.h"

namespace sluice::spd {

/// Makes text safe in a comment.
std::string oneLine(std::string Text);

/// Makes identifiers of any text, and none twice.
class Namer {
public:
  Namer();
  std::string operator()(const llvm::Twine &Wish);

private:
  llvm::StringSet<> Taken;
};

struct Setting {
  const char *Name;
  uint64_t Value;
};

/// A function that defines a variable takes a wish for its name, and returns
/// the name that it got. The same work on the same operands is written once, so
/// neighbouring lanes share it.
class ModuleWriter {
public:
  explicit ModuleWriter(std::string Name) : Name(std::move(Name)) {}

  const std::string &name() const { return Name; }
  std::string input(const llvm::Twine &Wish);
  void output(const llvm::Twine &Wish, const std::string &Value);
  std::string equation(const llvm::Twine &Wish, const llvm::Twine &Expression);
  /// Uses the grammar's own operator where it has one.
  std::string operation(const llvm::Twine &Wish, const Cell &Kind,
                        llvm::ArrayRef<std::string> Operands);
  std::string operation(const llvm::Twine &Wish, Op Opcode, unsigned Width,
                        llvm::ArrayRef<std::string> Operands);
  std::string constant(const llvm::Twine &Wish, unsigned Width, uint64_t Bits,
                       bool IsFloat);
  std::string mux(const llvm::Twine &Wish, const std::string &IfFalse,
                  const std::string &IfTrue, const std::string &Bit);
  std::string lookup(const llvm::Twine &Wish, unsigned Width, unsigned Entries,
                     const std::string &Index, const std::string &Table);
  /// Value as it is Cycles later in the stream, or earlier if that is negative.
  std::string shift(const std::string &Value, int64_t Cycles);
  /// The same for an earlier element of a value that may depend on the result.
  std::string feedback(const std::string &Value, unsigned Width,
                       uint64_t Cycles);
  /// A name to use at once, and to define later.
  std::string reserve(const llvm::Twine &Wish) { return Fresh(Wish); }
  void define(const std::string &Reserved, const std::string &Value);
  /// A line of its own among the statements.
  void comment(const llvm::Twine &Text);
  /// Calls a module that this class wrote, and passes sop and eop through it.
  std::vector<std::string> call(const llvm::Twine &Label,
                                const std::string &Callee,
                                llvm::ArrayRef<std::string> Arguments,
                                llvm::ArrayRef<std::string> Wishes);

  /// The ports end in sop and eop.
  Source finish(const llvm::Twine &Head) const;

private:
  std::string library(const llvm::Twine &Wish, const llvm::Twine &Module,
                      uint64_t Latency, llvm::ArrayRef<std::string> Operands,
                      llvm::ArrayRef<Setting> Settings);

  std::string Name, Body, Start = "Mi::sop", End = "Mi::eop";
  std::vector<std::string> Inputs, Outputs, Results;
  Namer Fresh;
  /// The variable for each right-hand side.
  llvm::StringMap<std::string> Known;
  unsigned NumLabels = 0;
};

} // namespace sluice::spd

#endif
