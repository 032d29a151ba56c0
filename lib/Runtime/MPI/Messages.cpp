// Launches go on waiting across a call of MPI. It reaches its own arguments,
// and tells other ranks that this one has come so far. They can see no more
// than the memory that they share with it, unless there is a window.
//
// The runtime sends nothing, and leaves the program's calls as they are. So
// ranks need not agree on anything.

#include "sluice/Runtime/Messages.h"
#include "EntryScope.h"
#include "Hooks.h"
#include "MPI/Call.h"

using namespace sluice;
using namespace sluice::mpi;
using namespace sluice::rt;

/// None unless the function is the library's own.
static std::optional<Symbol> identify(sluice_mpi_function &Callee) {
  // Greater states count the rows, from 1.
  enum { Other = -1, Unknown };
  int32_t State = __atomic_load_n(&Callee.State, __ATOMIC_RELAXED);
  if (State == Unknown) {
    std::optional<Symbol> Found = findSymbol(Callee.Name);
    const Library *MPI = Found ? library() : nullptr;
    const int HandleSize = Callee.HandleSizeInBytes;
    const bool IsOwn = MPI && MPI->implements(*Found, Callee.Address) &&
                       (!HandleSize || HandleSize == MPI->HandleSizeInBytes);
    State = IsOwn ? int32_t(Found->Row - Functions) + 1 : Other;
    __atomic_store_n(&Callee.State, State, __ATOMIC_RELAXED);
  }
  if (State == Other)
    return std::nullopt;
  return Symbol{&Functions[State - 1], /*IsFortran=*/*Callee.Name >= 'a'};
}

static void announce(Session &Own, const std::vector<Footprint> &Buffers) {
  Own.touchForMessage(Buffers.data(), Buffers.size(), Cone::Faces);
}

/// Announces what others may look at once they hear from this thread. Returns
/// false if that may be anything.
static bool announceShared(Session &Own, const Library &MPI) {
  constexpr int AnyThreadMayCall = 3;
  int Threads = AnyThreadMayCall;
  MPI.PMPI_Query_thread(&Threads);
  const auto *Shared =
      Threads < AnyThreadMayCall ? Own.sharedMappings().get() : nullptr;
  if (!Shared)
    return false;
  for (auto [First, End] : *Shared) {
    const Footprint F =
        footprintOfBytes(intptr_t(First), End - First, SLUICE_ACCESS_WRITES);
    Own.touchForMessage(&F, 1, Cone::Cells);
  }
  return true;
}

/// MPICH deletes a freed communicator along with its last request. Freeing it
/// has made us forget the requests that were active then.
static bool mayDeleteAttributes(Session &Own, const Function &Row,
                                Handle Request) {
  return !library()->IsOpenMPI &&
         (Row.Name == "Request_free" || !Own.requests().find(Request)) &&
         mayUseHook(Hook::Attributes);
}

/// Returns false if everything must run.
static bool announceCall(Session &Own, Symbol Which, const int64_t *Arguments) {
  const Function &Row = *Which.Row;
  if (Row.Is == Kind::Clock)
    return true;
  const Call Made(*library(), Which, Arguments);
  if (Row.Is != Kind::Local)
    Own.noteMessage();
  if (mayUseHook(Hook::Messages) ||
      (mayUseHook(Hook::Operations) && mayUseHook(Hook::LateReductions)) ||
      (Row.Is != Kind::Local && !announceShared(Own, *library())) ||
      !Made.announceArguments())
    return false;
  std::optional<std::vector<Footprint>> Buffers = Made.findBuffers();
  if (!Buffers)
    return false;
  announce(Own, *Buffers);
  bool AreKnown = true;
  if (std::optional<size_t> Started = Row.find("gG"))
    Made.forEachRequest(*Started, [&](Handle Request, intptr_t Variable) {
      Buffers = findPersistent(Variable, Request);
      AreKnown &= Buffers.has_value();
      if (Buffers)
        announce(Own, *Buffers);
      if (Buffers && sluice_pending)
        Own.requests().add(Request, *Buffers);
    });
  if (std::optional<size_t> Awaited = Row.find("eE"))
    Made.forEachRequest(*Awaited, [&](Handle Request, intptr_t) {
      AreKnown &= !mayDeleteAttributes(Own, Row, Request);
      Own.awaitRequest(Request);
    });
  return AreKnown;
}

int32_t sluice_before_mpi(sluice_mpi_function *Function,
                          const int64_t *Arguments) {
  countCall();
  if (!sluice_pending)
    return 0;
  syncUnless([&] {
    std::optional<Symbol> Which = identify(*Function);
    return Which && announceCall(*Session::current(), *Which, Arguments);
  });
  return sluice_pending ? std::exchange(errno, 0) : 0;
}

/// Returns false if the buffers of a new request are not known.
static bool noteRequest(sluice_mpi_function &Callee, const int64_t *Arguments,
                        int32_t Result) {
  std::optional<Symbol> Which = identify(Callee);
  std::optional<size_t> Index = Which ? Which->Row->find("qQ") : std::nullopt;
  if (!Which || !Index)
    return true;
  const Call Made(*library(), *Which, Arguments);
  std::optional<std::vector<Footprint>> Buffers =
      Made.hasSucceeded(Result) ? Made.findBuffers() : std::nullopt;
  if (!Buffers)
    return false;
  Made.forEachRequest(*Index, [&](Handle Request, intptr_t Variable) {
    if (Which->Row->roleOf(*Index) == Role::NewPersistent)
      rememberPersistent(Variable, Request, *Buffers);
    else if (sluice_pending)
      Session::current()->requests().add(Request, *Buffers);
  });
  return true;
}

void sluice_after_mpi(sluice_mpi_function *Function, const int64_t *Arguments,
                      int32_t Result, int32_t Saved) {
  if (sluice_pending || std::strstr(Function->Name, "_init"))
    syncUnless([&] { return noteRequest(*Function, Arguments, Result); });
  sluice_after_call(Saved);
}

void sluice_forget_requests(const void *Address, uint64_t SizeInBytes) {
  forgetPersistent(intptr_t(Address), SizeInBytes);
}
