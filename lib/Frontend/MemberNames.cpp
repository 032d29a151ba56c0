// Works by names and order alone: to ask for a record's layout would give the
// user warnings, such as -Wpadded, about types that are never used.

#include "MemberNames.h"
#include "sluice/Support/Journal.h"
#include "clang/AST/DeclCXX.h"

using namespace clang;

void sluice::noteMemberNames(const RecordDecl &Record, llvm::Module &M) {
  const NamedDecl *Named = &Record;
  if (!Record.getIdentifier())
    Named = Record.getTypedefNameForAnonDecl();
  auto *Class = dyn_cast<CXXRecordDecl>(&Record);
  if (!Named || Record.isUnion() || Record.isInvalidDecl() ||
      (Class && (Class->getNumBases() || Class->isDynamicClass())))
    return;
  SmallVector<StringRef> Names;
  for (const FieldDecl *Field : Record.fields()) {
    if (Field->isBitField())
      return;
    Names.push_back(Field->getName());
  }
  journal::nameMembers(
      M, Record.getKindName().str() + "." + Named->getQualifiedNameAsString(),
      Names);
}
