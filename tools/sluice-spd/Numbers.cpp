#include "Numbers.h"
#include "llvm/ADT/StringExtras.h"
#include <cerrno>
#include <charconv>
#include <cmath>

using namespace llvm;
using namespace sluice;
using namespace sluice::spd;

namespace {
enum class Reading { Unknown, Float, Integer };
} // namespace

static std::vector<bool> findIntegers(const Netlist &Net) {
  std::vector<Reading> Uses(Net.Cells.size());
  auto Learn = [&](CellId Id, Reading How) {
    if (Uses[Id] == Reading::Unknown)
      Uses[Id] = How;
  };
  auto NumMoved = [](const Cell &C) {
    return C.Opcode == Op::Mux ? 2
                               : classOf(C.Opcode) == OpClass::Shift ||
                                     C.Opcode == Op::Feedback;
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

/// What an operator takes its words for. Float stands for either sign.
static WordType::Kind signOf(const Netlist &Net, const Cell &C) {
  const Cell &From = Net.Cells[C.Operands[0]];
  switch (C.Opcode) {
  case Op::UResize:
    if (C.Width <= C.OperandWidth)
      return WordType::Float;
    [[fallthrough]];
  case Op::UDiv:
  case Op::URem:
  case Op::LShr:
  case Op::UMin:
  case Op::UMax:
  case Op::FToU:
  case Op::UToF:
    return WordType::Unsigned;
  case Op::SDiv:
  case Op::SRem:
  case Op::AShr:
  case Op::SMin:
  case Op::SMax:
    // C computes with bytes as int.
    if (!From.Held.IsSigned && From.Held.Bits < From.Width)
      return WordType::Float;
    [[fallthrough]];
  case Op::SResize:
  case Op::FToS:
  case Op::SToF:
    return WordType::Signed;
  default:
    return WordType::Float;
  }
}

std::vector<WordType> spd::findWordTypes(const Netlist &Net) {
  // Where operators disagree, signed wins.
  std::vector<WordType::Kind> Signs(Net.Cells.size());
  for (const Cell &C : Net.Cells)
    if (C.NumOperands && C.Operands[0] < Net.Inputs.size())
      Signs[C.Operands[0]] = std::max(Signs[C.Operands[0]], signOf(Net, C));
  std::vector<bool> IsInteger = findIntegers(Net);
  std::vector<WordType> Types;
  for (auto [Id, C] : enumerate(Net.Cells)) {
    const Extent &Was = Net.Cells[C.Operands[0]].Held;
    if (C.Opcode == Op::UResize && C.Width < C.OperandWidth &&
        Was.Bits <= C.Width)
      Signs[Id] = Was.IsSigned ? WordType::Signed : WordType::Unsigned;
    else if (C.NumOperands && !(Signs[Id] = signOf(Net, C)))
      for (unsigned I = 0; I < std::min<unsigned>(C.NumOperands, 2); ++I)
        Signs[Id] = std::max(Signs[Id], Signs[C.Operands[I]]);
    bool IsUnsigned =
        C.Width == 1 || (Signs[Id] == WordType::Unsigned && !C.Held.IsSigned);
    Types.push_back({!IsInteger[Id] ? WordType::Float
                     : IsUnsigned   ? WordType::Unsigned
                                    : WordType::Signed,
                     C.Width});
  }
  return Types;
}

/// Anything that C reads as a float. One that is too small becomes 0.
template <class Float>
static std::optional<Float> parseFloat(const std::string &Text,
                                       Float (*Read)(const char *, char **)) {
  char *End = nullptr;
  errno = 0;
  Float Value = Read(Text.c_str(), &End);
  if (Text.empty() || End != Text.c_str() + Text.size() ||
      (errno && std::isinf(Value)))
    return std::nullopt;
  return Value;
}

static std::optional<uint64_t> parseWord(StringRef Text, WordType Type) {
  uint64_t Value = 0;
  if (StringRef Digits = Text;
      (Digits.consume_front("+"), Digits.consume_front_insensitive("0x")) &&
      all_of(Digits, isHexDigit))
    return !Digits.getAsInteger(16, Value) && isUIntN(Type.Width, Value)
               ? std::optional(Value)
               : std::nullopt;
  // With a sign, it could be bits or a number.
  if (Text.starts_with_insensitive("-0x") &&
      all_of(Text.drop_front(3), isHexDigit))
    return std::nullopt;
  if (Type.What == WordType::Float && Type.Width == 32) {
    std::optional<float> Number = parseFloat(Text.str(), std::strtof);
    return Number ? std::optional(bit_cast<uint32_t>(*Number)) : std::nullopt;
  }
  if (Type.What == WordType::Float) {
    std::optional<double> Number = parseFloat(Text.str(), std::strtod);
    return Number ? std::optional(bit_cast<uint64_t>(*Number)) : std::nullopt;
  }
  // A long double holds every integer of 64 bits.
  long double Number = parseFloat(Text.str(), std::strtold).value_or(NAN);
  if (Number != std::trunc(Number) || Number < minIntN(Type.Width) ||
      Number > maxUIntN(Type.Width))
    return std::nullopt;
  return (Number < 0 ? uint64_t(int64_t(Number)) : uint64_t(Number)) &
         maskOf(Type.Width);
}

/// The first Mark that is not between quotes.
static size_t findUnquoted(StringRef Line, StringRef Mark) {
  bool IsQuoted = false;
  for (size_t At = 0; At < Line.size(); IsQuoted ^= Line[At++] == '"')
    if (!IsQuoted && Line.substr(At).starts_with(Mark))
      return At;
  return StringRef::npos;
}

/// 0 for white space.
static char separatorOf(StringRef Line) {
  for (StringRef Mark : {"\t", ";", ","})
    if (findUnquoted(Line, Mark) != StringRef::npos)
      return Mark[0];
  return 0;
}

static SmallVector<StringRef> fieldsOf(StringRef Line, char Separator) {
  SmallVector<StringRef> Fields;
  if (!Separator)
    SplitString(Line, Fields);
  for (size_t End = 0; Separator && End != StringRef::npos;
       Line = Line.substr(End + 1))
    Fields.push_back(
        Line.take_front(End = findUnquoted(Line, {&Separator, 1})));
  for (StringRef &Field : Fields)
    Field = Field.trim(" \t\"");
  return Fields;
}

static bool isName(StringRef Field) {
  StringRef Word =
      Field.take_while([](char C) { return isAlnum(C) || C == '_'; });
  return !Word.empty() && !isDigit(Word[0]) &&
         !parseFloat(Word.str(), std::strtod);
}

/// Without a separator, a name after a number is a mistake in the data.
static bool isHeader(StringRef Line) {
  char Separator = separatorOf(Line);
  SmallVector<StringRef> Fields = fieldsOf(Line, Separator);
  return any_of(ArrayRef(Fields).take_front(Separator ? Fields.size() : 1),
                isName);
}

namespace {

/// Reads a line at a time. Until a header has been seen, every field counts.
class WordReader {
public:
  WordReader(StringRef Name, WordType Type, StringRef Port, StringRef Column)
      : Name(Name), Port(Port), Column(Column), Type(Type) {}

  Error readLine(StringRef Line) {
    ++LineNumber;
    Line = Line.trim(' ');
    bool MayBeHeader = Words.empty() && Header.empty();
    // As sim writes it.
    if (MayBeHeader && Line.starts_with("# cycle "))
      return readHeader(Line.drop_front(2));
    if (MayBeHeader && (Line.empty() || Line.starts_with("#")))
      LastComment = Line.substr(1).trim();
    // In a table, #N/A is a cell.
    Line = Line.take_front(findUnquoted(Line, Header.empty() ? "#" : "# "));
    if (Line.trim(" \t,;").empty())
      return Error::success();
    if (any_of(Line, [](unsigned char C) { return C < ' ' && C != '\t'; }))
      return createStringError(Name + " is not text in UTF-8");
    if (MayBeHeader && isHeader(Line))
      return readHeader(Line);
    if (MayBeHeader && namesColumnsOf(Line)) {
      if (Error E = readHeader(LastComment))
        return createStringError(
            toString(std::move(E)) +
            "; if that comment is no header, put an empty line after it");
      Separator = separatorOf(Line);
    }
    if (Header.empty() && !Column.empty())
      return fail("there is no header to find '" + Column + "' in");
    SmallVector<StringRef> Fields = fieldsOf(Line, Separator);
    if (!Header.empty() && Fields.size() != Header.size())
      return fail("this row has " + Twine(Fields.size()) +
                  " fields, and the header has " + Twine(Header.size()));
    for (StringRef Field :
         Header.empty() ? ArrayRef(Fields) : ArrayRef(Fields[Chosen])) {
      std::optional<uint64_t> Word = parseWord(Field, Type);
      if (!Word)
        return fail("'" + Field.take_front(40) + "' is not a " +
                    Twine(Type.Width) + "-bit " +
                    (Type.What == WordType::Float ? "float" : "integer") +
                    "; write numbers as printf does, or 0x bits, with spaces "
                    "between or under a CSV header");
      Words.push_back(*Word);
    }
    return Error::success();
  }

  std::vector<uint64_t> Words;

private:
  Error fail(const Twine &Why) const {
    return createStringError(Name + ":" + Twine(LineNumber) + ": " + Why);
  }

  /// numpy's savetxt writes its header as a comment. A comment of as many words
  /// as there are columns could be either, so it is passed over only if there
  /// is nothing to choose.
  bool namesColumnsOf(StringRef Row) const {
    size_t NumColumns = fieldsOf(Row, separatorOf(Row)).size();
    return (NumColumns > 1 || !Column.empty()) && isHeader(LastComment) &&
           fieldsOf(LastComment, separatorOf(LastComment)).size() == NumColumns;
  }

  Error readHeader(StringRef Line) {
    Separator = separatorOf(Line);
    for (StringRef Field : fieldsOf(Line, Separator))
      Header.push_back(Field.str());
    StringRef Wanted = Column.empty() ? Port : Column;
    auto Found = find(Header, Wanted);
    if (Found == Header.end())
      Found = find_if(Header, [&](StringRef Field) {
        return Field.equals_insensitive(Wanted);
      });
    Chosen = Found - Header.begin();
    if (Chosen == Header.size() && Column.empty() &&
        Header.size() == 1U + (Header[0] == "cycle"))
      --Chosen;
    if (Chosen < Header.size())
      return Error::success();
    return fail("the header has no column '" + Wanted +
                "', so name one, as in " + Port + "=" + Name + ":COLUMN" +
                choicesAmong(Header));
  }

  StringRef Name, Port, Column, LastComment;
  WordType Type;
  size_t LineNumber = 0, Chosen = 0;
  std::vector<std::string> Header;
  char Separator = 0;
};

} // namespace

Expected<std::vector<uint64_t>> spd::parseWords(StringRef Name, StringRef Text,
                                                WordType Type, StringRef Port,
                                                StringRef Column) {
  WordReader Reader(Name, Type, Port, Column);
  Text.consume_front("\xEF\xBB\xBF");
  while (!Text.empty()) {
    StringRef Line = Text.take_front(Text.find_first_of("\r\n"));
    if (Error E = Reader.readLine(Line))
      return std::move(E);
    Text = Text.drop_front(Line.size());
    Text.consume_front("\r");
    Text.consume_front("\n");
  }
  return std::move(Reader.Words);
}

void spd::printWord(uint64_t Word, WordType Type, raw_ostream &OS) {
  char Text[32];
  auto Print = [&](auto Value) {
    OS.write(Text, std::to_chars(Text, std::end(Text), Value).ptr - Text);
  };
  if (Type.What == WordType::Unsigned)
    Print(Word);
  else if (Type.What == WordType::Signed)
    Print(SignExtend64(Word, Type.Width));
  else if (Type.Width == 32)
    Print(bit_cast<float>(uint32_t(Word)));
  else
    Print(bit_cast<double>(Word));
}
