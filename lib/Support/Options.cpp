// The table of options, and their trip through module metadata.

#include "sluice/Support/Options.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Target.def"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

static constexpr StringLiteral MetadataName = "sluice.options";

static bool parseNumber(StringRef Text, unsigned Max, unsigned &Into) {
  return !Text.getAsInteger(10, Into) && Into >= 1 && Into <= Max;
}

static bool parseSizes(StringRef Text, SmallVectorImpl<unsigned> &Into) {
  for (StringRef Item : split(Text, ','))
    if (!parseNumber(Item, 1U << 24, Into.emplace_back()))
      return false;
  return !Into.empty() && Into.size() <= 2;
}

static bool parseFlag(StringRef Text, bool &Into) {
  Into = Text.empty() || Text == "true" || Text == "1";
  return Into || Text == "false" || Text == "0";
}

static bool parseTargets(StringRef Text, Options &Into) {
  Into.Targets.clear();
  for (StringRef Name : split(Text, ',')) {
    if (!is_contained({"cpu", "cuda", "hsa", "sycl", "opencl", "spd", "rtl",
                       "axi", "interpreter"},
                      Name))
      return false;
    if (!Into.hasTarget(Name))
      Into.Targets.push_back(Name.str());
  }
  return !Into.Targets.empty();
}

static bool parseArchitectures(StringRef Text, StringRef Prefix,
                               SmallVectorImpl<std::string> &Into) {
  Into.clear();
  for (StringRef Name : split(Text, ',')) {
    if (!Name.starts_with(Prefix))
      return false;
    if (!is_contained(Into, Name))
      Into.push_back(Name.str());
  }
  return !Into.empty();
}

ArrayRef<OptionInfo> sluice::allOptions() {
  static const OptionInfo Table[] = {
      {"split", "How structs are split", "on, off or by-type",
       [](StringRef V, Options &O) {
         O.Split = V == "off"       ? SplitMode::Off
                   : V == "by-type" ? SplitMode::ByType
                                    : SplitMode::On;
         return O.Split != SplitMode::On || V == "on";
       }},
      {"split-force", "Split every struct that can be, whatever it costs",
       "true or false",
       [](StringRef V, Options &O) { return parseFlag(V, O.ForceSplit); }},
      {"targets", "Devices to generate code for",
       "a comma-separated list of cpu, cuda, hsa, sycl, opencl, spd, rtl, axi "
       "and "
       "interpreter",
       parseTargets},
      {"cuda-arch", "Architectures of target cuda",
       "a comma-separated list such as sm_70,sm_90",
       [](StringRef V, Options &O) {
         return parseArchitectures(V, "sm_", O.CUDAArchitectures);
       }},
      {"hsa-arch", "Architectures of target hsa",
       "a comma-separated list such as gfx90a,gfx1100",
       [](StringRef V, Options &O) {
         return parseArchitectures(V, "gfx", O.HSAArchitectures);
       }},
      {"emit-dir", "Folder that gets the generated files", "a folder's path",
       [](StringRef V, Options &O) {
         O.EmitDir = V.str();
         return !V.empty();
       }},
      {"vector-length", "Lanes of a pipeline", "a power of two from 1 to 64",
       [](StringRef V, Options &O) {
         return parseNumber(V, 64, O.VectorLength) &&
                isPowerOf2_32(O.VectorLength);
       }},
      {"unroll", "Time steps in a cascade", "a number from 1 to 64",
       [](StringRef V, Options &O) { return parseNumber(V, 64, O.Unroll); }},
      {"tile", "Tile size in cells, innermost dimension first",
       "one or two numbers from 1 to 16777216, as N or N,N",
       [](StringRef V, Options &O) { return parseSizes(V, O.Tile); }},
      {"pitch", "Row and plane size of hardware pipelines",
       "one or two numbers from 1 to 16777216, as N or N,N",
       [](StringRef V, Options &O) { return parseSizes(V, O.Pitch); }},
      {"fpga", "The FPGA that hardware pipelines are sized for",
       "a preset's name or a file's path",
       [](StringRef V, Options &O) {
         O.FPGA = V.str();
         return !V.empty();
       }},
      {"device-math", "Let libm calls run off the CPU, with other rounding",
       "true or false",
       [](StringRef V, Options &O) { return parseFlag(V, O.DeviceMath); }},
      {"directives",
       "Offload the loops of OpenMP and OpenACC, and find their regions",
       "true or false",
       [](StringRef V, Options &O) { return parseFlag(V, O.Directives); }},
      {"harmless",
       "Functions that touch nothing but what their arguments point to",
       "a comma-separated list of names, such as note,Timer::stop",
       [](StringRef V, Options &O) {
         for (StringRef Name : split(V, ','))
           O.Harmless.push_back(Name.trim().str());
         return !V.empty() && !is_contained(O.Harmless, "");
       }},
  };
  return Table;
}

Expected<Options> sluice::parseOptions(const OptionText &Text) {
  Options Result;
  for (const OptionInfo &Info : allOptions()) {
    auto Given = Text.find(Info.Name.str());
    if (Given != Text.end() && !Info.Parse(Given->second, Result))
      return refuse(Reason::BadOption, {},
                    {Given->first, Given->second, Info.Valid.str()});
  }
  return Result;
}

void sluice::storeOptions(Module &M, const OptionText &Text) {
  OptionText Stored = loadOptions(M);
  LLVMContext &C = M.getContext();
  for (const auto &[Name, Value] : Text)
    if (!Stored.count(Name))
      M.getOrInsertNamedMetadata(MetadataName)
          ->addOperand(MDNode::get(
              C, {MDString::get(C, Name), MDString::get(C, Value)}));
}

OptionText sluice::loadOptions(const Module &M) {
  OptionText Result;
  const NamedMDNode *List = M.getNamedMetadata(MetadataName);
  if (!List)
    return Result;
  for (const MDNode *Pair : List->operands()) {
    if (Pair->getNumOperands() != 2)
      continue;
    auto *Name = dyn_cast_or_null<MDString>(Pair->getOperand(0));
    auto *Value = dyn_cast_or_null<MDString>(Pair->getOperand(1));
    if (Name && Value)
      Result.emplace(Name->getString(), Value->getString());
  }
  return Result;
}
