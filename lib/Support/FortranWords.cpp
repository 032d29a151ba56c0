// test/Advice/fortran.test provokes most phrases, and follows their advice.

#include "sluice/Support/FortranWords.h"
#include "sluice/Support/Callees.h"
#include "sluice/Support/SourceNames.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

/// In C, and in Fortran. They are replaced in this order.
static constexpr std::pair<StringLiteral, StringLiteral> Phrases[] = {
    {"a for loop", "a 'do' loop or an array assignment"},
    {"by break, goto, return or throw", "by exit, goto, return or stop"},
    {": without recursion, variable arguments or the attribute weak",
     ": without recursion"},
    {"'long double'", "'real(10)' or 'real(16)'"},
    {"'__int128'", "'integer(16)'"},
    {"'_Float16'", "'real(2)'"},
    {"'__bf16'", "'real(3)'"},
    {"use float, double or", "use real(4), real(8) or"},
    {"comparisons and libm calls", "comparisons and elemental functions"},
    {"make it static; or if it keeps no value, declare it inside the loop and "
     "build with -O1 or more",
     "give it the attribute 'save'"},
    {"compare a counter with a bound that the nest does not change",
     "write it as 'do i = first, last', with bounds that the nest does not "
     "change"},
    {"the pointer behind this access differs between iterations, and is not "
     "that of a row",
     "this is another array in each iteration"},
    {"index one array, whose address is known before the nest",
     "keep the data in one array, with a further dimension"},
    {"declare it with __attribute__((annotate(\"sluice.harmless\")))",
     "name it in --sluice-harmless"},
    {"a variable-length array's scope", "an automatic array's life"},
    {"a call through a pointer", "a call of a dummy or pointer procedure"},
    {"declare it inside the loop or block that writes it",
     "name it in a 'private' clause of the loop that writes it"},
    {"other than for, single", "other than do, single"},
    {"'omp single'", "'!$omp single'"},
    {"'omp parallel for'", "'!$omp parallel do'"},
    {"'#pragma spd", "'!$spd"},
    {"the pragma", "the directive"},
    {"a pragma", "a directive"},
    {"its pragma", "its directive"},
    {"add __attribute__((annotate(\"sluice.split\")))",
     "pass --sluice-split-force"},
    {"make it static and leave its section alone, or use", "use"},
    {"make it static and leave its section alone",
     "keep it out of 'common' and 'bind(c)'"},
    {"as in s.a[i]", "as in s%a(i)"},
    {"the struct or", "the type or"}};

bool sluice::isInFortran(const DebugLoc &Where) {
  const DICompileUnit *Unit =
      Where ? Where->getScope()->getSubprogram()->getUnit() : nullptr;
  return Unit && !Unit->getSourceLanguage().hasVersionedName() &&
         dwarf::isFortran(
             dwarf::SourceLanguage(Unit->getSourceLanguage().getName()));
}

std::string sluice::inFortranWords(std::string Text) {
  for (auto [InC, InFortran] : Phrases)
    if (size_t At = StringRef(Text).find(InC); At != StringRef::npos)
      Text.replace(At, InC.size(), InFortran.str());
  return Text;
}

/// From names such as "ioBeginOpenUnit" and "DotProductReal8".
static std::string describeRoutine(StringRef Name) {
  if (Name.consume_front("io")) {
    Name.consume_front("Begin");
    return Name.contains("Output") ? "write"
           : Name.contains("Input")
               ? "read"
               : StringRef(convertToSnakeFromCamelCase(Name))
                     .split('_')
                     .first.str();
  }
  if (Name.starts_with("Allocatable") || Name.starts_with("Pointer"))
    return Name.contains("Deallocate") ? "deallocate"
           : Name.contains("Associat") ? "=>"
                                       : "allocate";
  if (Name.starts_with("Assign"))
    return "=";
  Name.consume_front("Cpp");
  for (StringRef Kind : {"Real", "Integer", "Complex", "Logical", "Character",
                         "Unsigned", "Dim", "Vector", "Statement"})
    Name = Name.take_front(Name.find(Kind, 1));
  return convertToSnakeFromCamelCase(Name);
}

std::string sluice::calledName(const CallBase &Call, const DebugLoc &Where) {
  StringRef Name = calleeName(Call);
  if (Name.consume_front("_FortranA"))
    return describeRoutine(Name);
  if (isInFortran(Where) && !isFlangName(Name))
    Name.consume_back("_");
  return unmangled(Name);
}
