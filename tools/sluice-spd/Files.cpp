// Designs and streams of numbers, from files and to them.

#include "Commands.h"
#include "Numbers.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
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

static bool needsData(const Port &P) {
  return P.What == Port::Stream || P.What >= Port::Scalar;
}

namespace {
struct Given {
  std::vector<uint64_t> Words;
  bool Repeats = false;
};
} // namespace

static Expected<Given> readPort(const Port &P, WordType Type,
                                ArrayRef<std::string> Inputs) {
  for (StringRef Value : Inputs) {
    bool Repeats = Value.consume_front(P.Name + ":=");
    if (!Repeats && !Value.consume_front(P.Name + "="))
      continue;
    StringRef Column;
    if (!Repeats && !sys::fs::exists(Value))
      std::tie(Value, Column) = Value.rsplit(':');
    auto File = Repeats ? MemoryBuffer::getMemBufferCopy(Value)
                        : MemoryBuffer::getFileOrSTDIN(Value);
    if (!File)
      return createFileError(Value, File.getError());
    auto Words = parseWords(Repeats ? P.Name : Value, (*File)->getBuffer(),
                            Type, P.Name, Column);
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
  std::vector<std::string> Names;
  for (const Port &P : make_filter_range(Net.Inputs, needsData))
    Names.push_back(P.Name);
  StringSet<> Seen;
  for (StringRef Input : Inputs) {
    StringRef Name = Input.substr(0, Input.find_first_of(":="));
    if (!is_contained(Names, Name))
      return createStringError(Net.Name + " takes no data for '" + Name + "'" +
                               choicesAmong(Names));
    if (!Seen.insert(Name).second)
      return createStringError("the input '" + Name + "' is given twice");
  }
  std::vector<WordType> Types = findWordTypes(Net);
  std::vector<Given> Data(Net.Inputs.size());
  for (auto [Index, P] : enumerate(Net.Inputs)) {
    if (!needsData(P))
      continue;
    if (Error E = readPort(P, Types[Index], Inputs).moveInto(Data[Index]))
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
  std::vector<WordType> Types = findWordTypes(Net);
  std::mt19937_64 Random;
  Packet Result(Net, Length);
  for (auto [Index, Words] : enumerate(Result.Inputs))
    for (uint64_t &Word : Words) {
      unsigned Width = Net.Inputs[Index].Width;
      double Value = double(Random()) * 0x1p-62 - 1;
      Word = Types[Index].What != WordType::Float ? Random() & maskOf(Width)
             : Width == 32 ? bit_cast<uint32_t>(float(Value))
                           : bit_cast<uint64_t>(Value);
    }
  return Result;
}

void spd::printOutputs(const Netlist &Net, const Packet &P, bool AsHex,
                       raw_ostream &OS) {
  std::vector<WordType> Types = findWordTypes(Net);
  OS << "# cycle";
  for (const Port &Out : Net.Outputs)
    if (Out.What == Port::Stream)
      OS << " " << Out.Name;
  OS << "\n";
  Timing Times(Net);
  for (size_t I = 0; I < P.Length; ++I) {
    OS << Times.leavesAt(I);
    for (auto [Out, Words] : zip(Net.Outputs, P.Outputs)) {
      if (Out.What != Port::Stream)
        continue;
      OS << " ";
      if (AsHex)
        OS << format_hex(Words[I], 2 + (Out.Width + 3) / 4);
      else
        printWord(Words[I], Types[Out.Source], OS);
    }
    OS << "\n";
  }
}
