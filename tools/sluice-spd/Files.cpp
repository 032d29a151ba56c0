// Designs and streams of numbers, from files and to them.

#include "Commands.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include <charconv>
#include <random>

using namespace llvm;
using namespace sluice;
using namespace sluice::spd;

static bool addFile(StringRef Path, Design &Into, Diagnostics &Diags) {
  auto File = MemoryBuffer::getFileOrSTDIN(Path);
  if (File)
    return Into.add({Path.str(), (*File)->getBuffer().str()}, Diags);
  Diags.error({},
              "cannot read " + Path.str() + ": " + File.getError().message());
  return false;
}

bool spd::loadDesign(ArrayRef<std::string> Paths, Design &Into,
                     Diagnostics &Diags) {
  StringSet<> Known;
  for (const std::string &Path : Paths)
    if (Known.insert("/" + Path).second)
      addFile(Path, Into, Diags);
  for (size_t I = 0, NumKnown = 0; I < Into.Modules.size(); ++I)
    for (const Statement &S : Into.Modules[I]->Statements) {
      for (; NumKnown < Into.Modules.size(); ++NumKnown)
        Known.insert(Into.Modules[NumKnown]->Name);
      if (S.What != Statement::ModuleCall || !Known.insert(S.Callee).second)
        continue;
      SmallString<128> Beside(sys::path::parent_path(S.Where.File->Name));
      sys::path::append(Beside, S.Callee + ".spd");
      if (sys::fs::exists(Beside))
        addFile(Beside, Into, Diags);
    }
  return !Diags.numErrors();
}

namespace {
enum class Reading { Unknown, Float, Integer };
} // namespace

/// SPD has only words, so how a port's numbers are written follows from the
/// operators around it. Words that are only moved count as floats.
static std::vector<bool> findIntegers(const Netlist &Net) {
  std::vector<Reading> Uses(Net.Cells.size());
  auto Learn = [&](CellId Id, Reading How) {
    if (Uses[Id] == Reading::Unknown)
      Uses[Id] = How;
  };
  auto NumMoved = [](const Cell &C) {
    return C.Opcode == Op::Mux ? 2 : classOf(C.Opcode) == OpClass::Shift;
  };
  for (CellId Id = Uses.size(); Id--;) {
    const Cell &C = Net.Cells[Id];
    OpClass Class = classOf(C.Opcode);
    auto Either = [&](std::initializer_list<OpClass> Integers) {
      return is_contained(Integers, Class) ? Reading::Integer : Reading::Float;
    };
    if (Class > OpClass::Shift)
      Uses[Id] =
          Either({OpClass::IntBinary, OpClass::IntToInt, OpClass::FloatToInt});
    for (int I = 0; I < C.NumOperands; ++I)
      Learn(C.Operands[I], I < NumMoved(C)
                               ? Uses[Id]
                               : Either({OpClass::Special, OpClass::IntBinary,
                                         OpClass::IntCompare, OpClass::IntToInt,
                                         OpClass::IntToFloat}));
    if (C.Opcode == Op::Scalar || C.Opcode == Op::Lookup)
      Learn(C.Value, Uses[Id]);
  }
  std::vector<bool> IsInteger;
  for (auto [Id, C] : enumerate(Net.Cells)) {
    for (int I = 0; I < NumMoved(C); ++I)
      Learn(Id, Uses[C.Operands[I]]);
    IsInteger.push_back(C.Width < 32 || Uses[Id] == Reading::Integer);
  }
  return IsInteger;
}

template <class Float, class Bits>
static std::optional<uint64_t> parseFloat(StringRef Text) {
  Float Value = 0;
  auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Value);
  if (Error != std::errc() || End != Text.end())
    return std::nullopt;
  return bit_cast<Bits>(Value);
}

static std::optional<uint64_t> parseWord(StringRef Text, unsigned Width,
                                         bool IsInteger) {
  Text.consume_front("+");
  bool IsBits = Text.consume_front_insensitive("0x");
  if (!IsBits && !IsInteger)
    return Width == 32 ? parseFloat<float, uint32_t>(Text)
                       : parseFloat<double, uint64_t>(Text);
  uint64_t Value = 0;
  int64_t Signed = 0;
  if (!Text.getAsInteger(IsBits ? 16 : 10, Value) && isUIntN(Width, Value))
    return Value;
  if (!IsBits && !Text.getAsInteger(10, Signed) && isIntN(Width, Signed))
    return Signed & maskOf(Width);
  return std::nullopt;
}

static Expected<std::vector<uint64_t>>
parseWords(StringRef Name, StringRef Text, unsigned Width, bool IsInteger) {
  constexpr StringLiteral Spaces = " \t\r\n";
  std::vector<uint64_t> Words;
  Text.consume_front("\xEF\xBB\xBF");
  for (StringRef Rest = Text; !(Rest = Rest.ltrim(Spaces)).empty();) {
    if (Rest[0] == '#') {
      Rest = Rest.substr(Rest.find_first_of("\r\n"));
      continue;
    }
    StringRef Item = Rest.substr(0, Rest.find_first_of(Spaces));
    std::optional<uint64_t> Word = parseWord(Item, Width, IsInteger);
    if (!Word && any_of(Item, [](unsigned char C) { return C < ' '; }))
      return createStringError(Name +
                               " is not text in UTF-8; write decimal numbers "
                               "or 0x bits, with spaces between");
    if (!Word)
      return createStringError(
          Name + ":" + Twine(1 + Text.drop_back(Rest.size()).count('\n')) +
          ": '" + Item.take_front(40) + "' is not a " + Twine(Width) + "-bit " +
          (IsInteger ? "integer" : "float") +
          "; write decimal numbers or 0x bits, with spaces between");
    Words.push_back(*Word);
    Rest = Rest.drop_front(Item.size());
  }
  return Words;
}

static bool needsData(const Port &P) {
  return P.What == Port::Stream || P.What >= Port::Scalar;
}

namespace {
struct Given {
  std::vector<uint64_t> Words;
  bool Repeats = false;
};
} // namespace

static Expected<Given> readPort(const Port &P, bool IsInteger,
                                ArrayRef<std::string> Inputs) {
  for (StringRef Value : Inputs) {
    bool Repeats = Value.consume_front(P.Name + ":=");
    if (!Repeats && !Value.consume_front(P.Name + "="))
      continue;
    auto File = Repeats ? MemoryBuffer::getMemBufferCopy(Value)
                        : MemoryBuffer::getFileOrSTDIN(Value);
    if (!File)
      return createFileError(Value, File.getError());
    auto Words = parseWords(Repeats ? P.Name : Value, (*File)->getBuffer(),
                            P.Width, IsInteger);
    if (!Words)
      return Words.takeError();
    if (Words->empty())
      return createStringError("the input '" + P.Name + "' has no numbers");
    return Given{std::move(*Words), Repeats};
  }
  return createStringError("the input '" + P.Name +
                           "' has no data; give --in " + P.Name +
                           "=FILE or --in " + P.Name + ":=NUMBER");
}

Expected<Packet> spd::readPacket(const Netlist &Net,
                                 ArrayRef<std::string> Inputs, size_t Length) {
  StringSet<> Seen;
  for (StringRef Input : Inputs) {
    StringRef Name = Input.substr(0, Input.find_first_of(":="));
    if (none_of(Net.Inputs,
                [&](auto &P) { return P.Name == Name && needsData(P); }))
      return createStringError(Net.Name + " takes no data for '" + Name + "'");
    if (!Seen.insert(Name).second)
      return createStringError("the input '" + Name + "' is given twice");
  }
  std::vector<bool> IsInteger = findIntegers(Net);
  std::vector<Given> Data(Net.Inputs.size());
  for (auto [Index, P] : enumerate(Net.Inputs)) {
    if (!needsData(P))
      continue;
    if (Error E = readPort(P, IsInteger[Index], Inputs).moveInto(Data[Index]))
      return std::move(E);
    if (!Length && P.What == Port::Stream && !Data[Index].Repeats)
      Length = Data[Index].Words.size();
  }
  if (!Length)
    return createStringError("no stream comes from a file; give --length");
  constexpr uint64_t MaxWords = 1U << 29;
  if (Length * (Net.Inputs.size() + Net.Outputs.size()) > MaxWords)
    return createStringError(
        "the streams would take more than 4 GB; send a shorter packet");

  Packet Result(Net, Length);
  for (auto [P, From, Into] : zip(Net.Inputs, Data, Result.Inputs)) {
    size_t Count = From.Words.size();
    if (Count > Into.size() ||
        (P.What == Port::Stream && !From.Repeats && Count < Length))
      return createStringError("the input '" + P.Name + "' has " +
                               Twine(Count) + " numbers, not " +
                               Twine(Into.size()));
    for (size_t I = 0; I < (From.Repeats ? Into.size() : Count); ++I)
      Into[I] = From.Words[I % Count];
  }
  return Result;
}

Packet spd::randomPacket(const Netlist &Net, size_t Length) {
  std::vector<bool> IsInteger = findIntegers(Net);
  std::mt19937_64 Random;
  Packet Result(Net, Length);
  for (auto [Index, Words] : enumerate(Result.Inputs))
    for (uint64_t &Word : Words) {
      unsigned Width = Net.Inputs[Index].Width;
      double Value = double(Random()) * 0x1p-62 - 1;
      Word = IsInteger[Index] ? Random() & maskOf(Width)
             : Width == 32    ? bit_cast<uint32_t>(float(Value))
                              : bit_cast<uint64_t>(Value);
    }
  return Result;
}

static void printWord(uint64_t Word, unsigned Width, bool IsInteger,
                      raw_ostream &OS) {
  char Text[32], *End;
  if (IsInteger)
    End = std::to_chars(Text, std::end(Text),
                        Width == 1 ? int64_t(Word) : SignExtend64(Word, Width))
              .ptr;
  else if (Width == 32)
    End = std::to_chars(Text, std::end(Text), bit_cast<float>(uint32_t(Word)))
              .ptr;
  else
    End = std::to_chars(Text, std::end(Text), bit_cast<double>(Word)).ptr;
  OS.write(Text, End - Text);
}

void spd::printOutputs(const Netlist &Net, const Packet &P, bool AsHex,
                       raw_ostream &OS) {
  std::vector<bool> IsInteger = findIntegers(Net);
  OS << "# cycle";
  for (const Port &Out : Net.Outputs)
    if (Out.What == Port::Stream)
      OS << " " << Out.Name;
  OS << "\n";
  uint64_t First = Timing(Net).cyclesFor(0);
  for (size_t I = 0; I < P.Length; ++I) {
    OS << First + I;
    for (auto [Out, Words] : zip(Net.Outputs, P.Outputs)) {
      if (Out.What != Port::Stream)
        continue;
      OS << " ";
      if (AsHex)
        OS << format_hex(Words[I], 2 + (Out.Width + 3) / 4);
      else
        printWord(Words[I], Out.Width, IsInteger[Out.Source], OS);
    }
    OS << "\n";
  }
}
