// Packs programs into an image.

#include "sluice/Runtime/GPUPhases.h"
#include "sluice/Target/Images.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::gpu;

static constexpr unsigned Alignment = 16;

std::string gpu::symbolFor(StringRef Name, const Twine &Contents) {
  std::string Safe = Name.take_back(24).str();
  std::replace_if(
      Safe.begin(), Safe.end(), [](char C) { return !isAlnum(C); }, '_');
  return "sluice_" + Safe + "_" +
         utohexstr(xxh3_64bits(Contents.str()) >> 16, true, 12);
}

uint32_t ImageBuilder::append(StringRef Bytes) {
  uint32_t Offset = Body.size();
  Body += Bytes;
  Body.resize(alignTo(Body.size() + 1, Alignment));
  return Offset;
}

void ImageBuilder::add(ArrayRef<Entry> More, StringRef Code, StringRef Plan) {
  uint32_t CodeOffset = append(Code), PlanOffset = append(Plan);
  for (Entry E : More) {
    E.CodeOffset = CodeOffset;
    E.CodeSize = Code.size();
    E.PlanOffset = PlanOffset;
    E.PlanSize = Plan.size();
    Entries.push_back(E);
  }
}

std::string ImageBuilder::bytes() const {
  bool HasPhases = any_of(Entries, [](auto &E) { return isPhase(E.Kind); });
  ImageHeader Header = {HasPhases ? PhasedImageVersion : ImageVersion,
                        uint32_t(Entries.size())};
  uint32_t Start =
      alignTo(sizeof Header + Entries.size() * sizeof(Entry), Alignment);
  std::vector<Entry> Placed = Entries;
  for (Entry &E : Placed) {
    E.CodeOffset = E.CodeSize ? E.CodeOffset + Start : 0;
    E.PlanOffset += Start;
  }
  std::string Bytes =
      (bytesOfArray<ImageHeader>(Header) + bytesOfArray<Entry>(Placed)).str();
  Bytes.resize(Start);
  return Bytes + Body;
}
