// The host and the memory around a Verilated core. The memory takes what
// liberties AXI allows: it may wait for a write's data before its address, and
// it stores only when it answers.

#include "Ports.h"
#include "sluice/Verilog/CoreModel.h"
#include <cstring>
#include <deque>
#include <random>

using namespace sluice::verilog;
using std::string;

static Circuit circuitOf(Core C) {
  C.Net = nameless(std::move(C.Net));
  Circuit Design{generateCore(C), C.name()};
  for (const CorePort &P : CorePorts)
    Design.Pins.emplace_back(P.Name);
  return Design;
}

std::optional<string> sluice::verilog::buildCoreLibrary(const Core &C,
                                                        string &Why) {
  return libraryOf(circuitOf(C), Why);
}

namespace {

constexpr uint8_t Okay = 0, DecodeError = 3, Incrementing = 1;

/// A channel on which the core offers.
struct Offer {
  const char *Name;
  CorePin Valid, Ready;
  /// With their sizes in bytes.
  std::vector<std::pair<CorePin, unsigned>> Payload;
  /// What was offered in the last cycle, if it was not taken.
  string Held;
};

struct Burst {
  uint64_t Id = 0, Address = 0, Words = 0, DueInCycle = 0;
};

struct Word {
  string Data, Strobes;
  bool IsLast = false;
};

class System final : public CoreModel {
public:
  System(const Core &C, std::unique_ptr<Instance> Opened,
         const BusTiming &Timing)
      : Top(std::move(Opened)), Pin(*Top), Timing(Timing), Bus(C.BusInBytes),
        IdSize(C.IdBits > 8 ? 2 : 1), OffsetSize(C.OffsetBits > 16 ? 4 : 2) {
    Offers = {
        {"AR", ArValid, ArReady, {{ArId, IdSize}, {ArAddr, 4}, {ArLen, 1}}},
        {"AW", AwValid, AwReady, {{AwId, IdSize}, {AwAddr, 4}, {AwLen, 1}}},
        {"W",
         WValid,
         WReady,
         {{WData, Bus}, {WStrb, (Bus + 7) / 8}, {WLast, 1}}},
        {"the registers' B", LiteBValid, LiteBReady, {{LiteBResp, 1}}},
        {"the registers' R", LiteRValid, LiteRReady, {{LiteRData, 4}}}};
    Pin[LiteWStrb] = 15;
  }

  void write(uint32_t Offset, uint32_t Value) override {
    bool HasAddress = false, HasData = false;
    for (unsigned Cycles = 0; isPatient(Cycles); ++Cycles) {
      offer(LiteAwValid, HasAddress, LiteAwAddr, Offset, OffsetSize);
      offer(LiteWValid, HasData, LiteWData, Value, 4);
      Pin[LiteBReady] = !pauses();
      settle();
      require(!Pin[LiteRValid] && (!Pin[LiteBValid] || (HasAddress && HasData)),
              "the registers answer before they are asked");
      HasAddress |= moves(LiteAwValid, LiteAwReady);
      HasData |= moves(LiteWValid, LiteWReady);
      bool IsAnswered = moves(LiteBValid, LiteBReady);
      require(!IsAnswered || Pin[LiteBResp] == Okay, "a register is refused");
      tick();
      if (IsAnswered)
        return;
    }
  }

  uint32_t read(uint32_t Offset) override {
    bool HasAddress = false;
    for (unsigned Cycles = 0; isPatient(Cycles); ++Cycles) {
      offer(LiteArValid, HasAddress, LiteArAddr, Offset, OffsetSize);
      Pin[LiteRReady] = !pauses();
      settle();
      require(!Pin[LiteBValid] && (!Pin[LiteRValid] || HasAddress),
              "the registers answer before they are asked");
      HasAddress |= moves(LiteArValid, LiteArReady);
      bool IsAnswered = moves(LiteRValid, LiteRReady);
      require(!IsAnswered || Pin[LiteRResp] == Okay, "a register is refused");
      uint32_t Value = get(LiteRData, 4);
      tick();
      if (IsAnswered)
        return Value;
    }
    return 0;
  }

  void waitForInterrupt(uint64_t MaxSilence) override {
    WantsDataFirst = Timing.StallPercent && Random() % 2;
    for (LastBusyCycle = Now; Fault.empty() && !Pin[Interrupt];) {
      settle();
      require(!Pin[LiteBValid] && !Pin[LiteRValid],
              "the registers answer before they are asked");
      require(Now - LastBusyCycle <= MaxSilence + Timing.MaxLatency,
              "the trip does not end");
      tick();
    }
  }

private:
  uint64_t get(CorePin From, unsigned Size) {
    uint64_t Value = 0;
    std::memcpy(&Value, Pin.bytes(From), Size);
    return Value;
  }
  void set(CorePin To, uint64_t Value, unsigned Size) {
    std::memcpy(Pin.bytes(To), &Value, Size);
  }
  string bytesOf(CorePin From, unsigned Size) {
    return {reinterpret_cast<const char *>(Pin.bytes(From)), Size};
  }
  bool moves(CorePin Valid, CorePin Ready) { return Pin[Valid] && Pin[Ready]; }
  bool pauses() {
    return Timing.StallPercent && Random() % 100 < Timing.StallPercent;
  }
  uint64_t dueCycle() {
    return Now + Timing.MinLatency +
           Random() % (Timing.MaxLatency - Timing.MinLatency + 1);
  }

  void require(bool Holds, std::string_view Otherwise) {
    if (!Holds && Fault.empty())
      Fault = string(Otherwise) + ", in cycle " + std::to_string(Now);
  }
  bool isPatient(unsigned Cycles) {
    require(Cycles < 100'000, "the registers do not answer");
    return Fault.empty();
  }

  /// The payload is noise while it is not on offer.
  void offer(CorePin Valid, bool WasTaken, CorePin Payload, uint64_t Value,
             unsigned Size) {
    Pin[Valid] = !WasTaken && (Pin[Valid] || !pauses());
    set(Payload, Pin[Valid] ? Value : Random() % 4096, Size);
  }

  /// Null for a bus error.
  char *wordAt(uint64_t Address) const {
    uint64_t Offset = Address - Memory.Address;
    return Offset < Memory.SizeInBytes && Memory.SizeInBytes - Offset >= Bus
               ? Memory.Bytes + Offset
               : nullptr;
  }

  /// The reads of one ID stay in order.
  void answerRead() {
    Pin[RValid] = 0;
    if (Reads.empty() || pauses())
      return;
    uint64_t Id = Reads[Timing.StallPercent ? Random() % Reads.size() : 0].Id;
    auto B = Reads.begin();
    while (B->Id != Id)
      ++B;
    if (B->DueInCycle > Now)
      return;
    const char *From = wordAt(B->Address);
    if (From)
      std::memcpy(Pin.bytes(RData), From, Bus);
    set(RId, Id, IdSize);
    Pin[RResp] = From ? Okay : DecodeError;
    Pin[RLast] = !--B->Words;
    Pin[RValid] = 1;
    B->Address += Bus;
    BytesRead += Bus;
    if (!B->Words)
      Reads.erase(B);
  }

  void answerWrite() {
    Pin[BValid] = 0;
    if (Writes.empty() || Words.size() < Writes.front().Words)
      return;
    Burst &B = Writes.front();
    if (B.DueInCycle > Now || pauses())
      return;
    Pin[BResp] = Okay;
    for (; B.Words--; B.Address += Bus, Words.pop_front()) {
      const Word &W = Words.front();
      require(W.IsLast == !B.Words, "wlast is not on a burst's last word");
      char *To = wordAt(B.Address);
      if (!To)
        Pin[BResp] = DecodeError;
      for (unsigned I = 0; To && I < Bus; ++I)
        if (W.Strobes[I / 8] >> I % 8 & 1)
          To[I] = W.Data[I];
      BytesWritten += Bus;
    }
    set(BId, B.Id, IdSize);
    Pin[BValid] = 1;
    Writes.pop_front();
    --NumFilled;
  }

  /// The pins of AW and of AR are in the same order.
  Burst takeBurst(CorePin Id) {
    auto Field = [&](CorePin OfRead, unsigned Size) {
      return get(CorePin(Id + (OfRead - ArId)), Size);
    };
    Burst B{get(Id, IdSize), Field(ArAddr, 4), Field(ArLen, 1) + 1, dueCycle()};
    require(Field(ArBurst, 1) == Incrementing && !Field(ArLock, 1) &&
                1U << Field(ArSize, 1) == Bus && B.Address % Bus == 0,
            "a burst is not of whole words");
    require(B.Address % 4096 + B.Words * Bus <= 4096,
            "a burst crosses a boundary of 4 KiB");
    return B;
  }

  void checkOffer(Offer &O) {
    if (O.Held.empty() && (!Pin[O.Valid] || Pin[O.Ready]))
      return;
    string Payload;
    for (auto [From, Size] : O.Payload)
      Payload += bytesOf(From, Size);
    if (!O.Held.empty() && (!Pin[O.Valid] || Payload != O.Held))
      require(false, string(O.Name) + " changes before it is taken");
    O.Held = Pin[O.Ready] ? "" : Payload;
  }

  /// The first half of a cycle, after which the handshakes can be seen.
  void settle() {
    constexpr size_t MaxBursts = 64;
    if (!Pin[RValid] || TookRead)
      answerRead();
    if (!Pin[BValid] || TookAnswer)
      answerWrite();
    Pin[ArReady] = Reads.size() < MaxBursts && !pauses();
    Pin[AwReady] =
        Writes.size() < MaxBursts && !pauses() &&
        (!WantsDataFirst || Pin[WValid] || NumFilled > Writes.size());
    Pin[WReady] = !pauses();
    Pin.clock(false);
    for (Offer &O : Offers)
      checkOffer(O);
  }

  void tick() {
    TookRead = moves(RValid, RReady);
    TookAnswer = moves(BValid, BReady);
    if (moves(ArValid, ArReady))
      Reads.push_back(takeBurst(ArId));
    if (moves(AwValid, AwReady))
      Writes.push_back(takeBurst(AwId));
    if (moves(WValid, WReady)) {
      Words.push_back({bytesOf(WData, Bus), bytesOf(WStrb, (Bus + 7) / 8),
                       bool(Pin[WLast])});
      // A write's latency counts from its last word.
      if (Pin[WLast] && NumFilled++ < Writes.size())
        Writes[NumFilled - 1].DueInCycle = dueCycle();
    }
    if (TookRead || TookAnswer)
      LastBusyCycle = Now;
    require(!Pin[Interrupt] ||
                (Reads.empty() && Writes.empty() && Words.empty() &&
                 !Pin[ArValid] && !Pin[AwValid] && !Pin[WValid]),
            "the trip is done before its bursts are");
    Pin.clock(true);
    ++Now;
  }

  std::unique_ptr<Instance> Top;
  Instance &Pin;
  BusTiming Timing;
  unsigned Bus, IdSize, OffsetSize;
  std::vector<Offer> Offers;
  std::deque<Burst> Reads, Writes;
  std::deque<Word> Words;
  /// How many bursts Words has whole.
  size_t NumFilled = 0;
  bool TookRead = false, TookAnswer = false, WantsDataFirst = false;
  uint64_t Now = 0, LastBusyCycle = 0;
  std::minstd_rand Random;
};

} // namespace

std::unique_ptr<CoreModel> CoreModel::load(const Core &C,
                                           std::string_view Library,
                                           const BusTiming &Timing,
                                           string &Why) {
  std::unique_ptr<Instance> Top =
      Instance::open(Library, [&] { return circuitOf(C); }, Why);
  return Top ? std::make_unique<System>(C, std::move(Top), Timing) : nullptr;
}
