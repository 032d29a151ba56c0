// Words as text: how a port's numbers are written, and files of them.

#ifndef SLUICE_TOOLS_SLUICE_SPD_NUMBERS_H
#define SLUICE_TOOLS_SLUICE_SPD_NUMBERS_H

#include "sluice/SPD/Netlist.h"
#include "llvm/Support/Error.h"

namespace sluice::spd {

struct WordType {
  enum Kind { Float, Unsigned, Signed };
  Kind What = Float;
  unsigned Width = 32;
};

/// One for each cell. SPD has only words, so this follows from the operators
/// around it. Words that are only moved count as floats.
std::vector<WordType> findWordTypes(const Netlist &Net);

/// Text is a list of numbers, or a table with a header. Of that it takes
/// Column; or if none is given, the one called Port, or else the only one.
/// Messages begin with Name.
llvm::Expected<std::vector<uint64_t>>
parseWords(llvm::StringRef Name, llvm::StringRef Text, WordType Type,
           llvm::StringRef Port, llvm::StringRef Column);

void printWord(uint64_t Word, WordType Type, llvm::raw_ostream &OS);

} // namespace sluice::spd

#endif
