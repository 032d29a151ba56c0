// FPGAs to design for: presets, and files that describe others.

#include "sluice/Target/SPD/Resources.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include <set>

using namespace llvm;
using namespace sluice::spd;

ArrayRef<Device> sluice::spd::presetDevices() {
  static const Device Presets[] = {
      {"artix7-35t", Family::Xilinx, {90, 100, 20'800}, 100, 1.3},
      {"kintex7-325t", Family::Xilinx, {840, 890, 203'800}, 150, 12.8},
      {"virtex7-690t", Family::Xilinx, {3600, 2940, 433'200}, 150, 25.6},
      {"cyclone5-a9", Family::Intel, {342, 1220, 227'120}, 100, 3.2},
      {"ecp5-85", Family::ECP5, {156, 208, 83'640}, 100, 1.6}};
  return Presets;
}

static Expected<Device> readDevice(StringRef Path, StringRef Text) {
  Text.consume_front("\xEF\xBB\xBF");
  Expected<json::Value> Parsed = json::parse(Text);
  if (!Parsed)
    return Parsed.takeError();
  const json::Object *Fields = Parsed->getAsObject();
  if (!Fields)
    return createStringError("expected a JSON object");
  // Other keys may be notes, but one of these may be misspelt as them.
  const std::vector<std::string> Keys = {
      "family",    "dsps",           "ram_blocks", "luts",
      "clock_mhz", "bandwidth_gb_s", "name"};
  std::set<std::string> Others;
  for (const auto &Field : *Fields)
    if (!is_contained(Keys, Field.first.str()))
      Others.insert(Field.first.str());
  if (!Others.empty() &&
      !all_of(drop_end(Keys), [&](StringRef Key) { return Fields->get(Key); }))
    return createStringError("there is no key \"" + *Others.begin() + "\"" +
                             choicesAmong(Keys));

  Device D{Fields->getString("name").value_or(Path).str()};
  static const StringRef Families[] = {"xilinx", "intel", "ecp5"};
  const StringRef *Found =
      find(Families, Fields->getString("family").value_or("").trim().lower());
  if (Found == std::end(Families))
    return createStringError("\"family\" must be xilinx, intel or ecp5");
  D.Kind = Family(Found - Families);
  for (auto [Key, Into] : {std::pair("dsps", &D.Budget.DSPs),
                           {"ram_blocks", &D.Budget.RamBlocks},
                           {"luts", &D.Budget.LUTs}}) {
    int64_t Count = Fields->getInteger(Key).value_or(-1);
    if (Count < 0)
      return createStringError("\"%s\" must be a whole number", Key);
    *Into = Count;
  }
  for (auto [Key, Into] : {std::pair("clock_mhz", &D.ClockInMHz),
                           {"bandwidth_gb_s", &D.BandwidthInGBPerSecond}})
    if ((*Into = Fields->getNumber(Key).value_or(0)) <= 0)
      return createStringError("\"%s\" must be a number above 0", Key);
  return D;
}

Expected<Device> sluice::spd::findDevice(StringRef NameOrPath) {
  std::string Names;
  for (const Device &D : presetDevices()) {
    if (NameOrPath.empty() || NameOrPath == D.Name)
      return D;
    Names += (Names.empty() ? "" : ", ") + D.Name;
  }
  auto File = MemoryBuffer::getFile(NameOrPath);
  if (!File)
    return createStringError("'" + NameOrPath +
                             "' is neither a file nor one of " + Names);
  Expected<Device> D = readDevice(NameOrPath, (*File)->getBuffer());
  if (!D)
    return createFileError(NameOrPath, D.takeError());
  return D;
}
