// Launches go on waiting across a library call only if nobody can learn from
// the call that they should have run.
//
// Output to the stdout or stderr that the process was started with goes to
// another process, which sees only the memory that it shares with this one.
// Output to a log file is seen by nobody while it stays in the stream's buffer,
// and then too only by other processes, unless this one has it open for
// reading. Any other output may reach memory, a callback or a thread of the
// program's.

#include "sluice/Runtime/Calls.h"
#include "Hooks.h"
#include "IOStreams.h"
#include "Outputs.h"
#include "Session.h"
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace sluice::rt;

/// Whether the format only reads its arguments. %m reads errno, %n writes, and
/// a program can give any letter a meaning of its own.
static bool isPlainFormat(const char *Format) {
  while ((Format = std::strchr(Format, '%'))) {
    Format += 1 + std::strspn(Format + 1, "0123456789$#-+ '.*hlLjzt");
    if (!*Format || !std::strchr("diouxXeEfFgGaAcsp%", *Format++))
      return false;
  }
  return !mayUseHook(Hook::Conversions);
}

namespace {
/// What a call writes, as sluice_before_call is told.
struct Text {
  uint64_t SizeInBytes;
  const char *Format;
  va_list Arguments;
};

enum class Destination { OwnOutput, LogFile, Other };
} // namespace

static Destination destinationOf(FILE *Stream) {
  // A stream in memory, or with callbacks, has no descriptor.
  struct stat File;
  int Saved = errno;
  bool IsKnown = Stream && !fstat(fileno(Stream), &File);
  errno = Saved;
  if (IsKnown && isOwnOutput(File))
    return Destination::OwnOutput;
  return IsKnown && S_ISREG(File.st_mode) ? Destination::LogFile
                                          : Destination::Other;
}

/// Whether only other processes can read this log file. Finding out takes
/// longer than a step on the CPU may, but far less than a device's transfers.
static bool isForOthers(FILE *Log) {
  if (!Session::current()->usesDevice()) {
    Session::current()->expectSync();
    return false;
  }
  NoCancellation Uncancelled;
  int Saved = errno;
  struct stat File;
  bool Result =
      !fstat(fileno(Log), &File) && isWriteOnlyFile(fileno(Log), File);
  errno = Saved;
  return Result;
}

static bool staysInBuffer(const FILE &Stream, Text &Written) {
  int64_t Room = Stream._IO_write_end - Stream._IO_write_ptr;
  if (Room <= 0 || Written.SizeInBytes >= uint64_t(Room))
    return false;
  int Length = Written.Format ? std::vsnprintf(nullptr, 0, Written.Format,
                                               Written.Arguments)
                              : 0;
  return Length >= 0 && Written.SizeInBytes + Length < uint64_t(Room);
}

/// The buffer of a stream whose output only other processes can see.
static std::optional<SharedMappings::Range> bufferIfHarmless(FILE *Stream,
                                                             Text &Written) {
  Destination To = destinationOf(Stream);
  if (To == Destination::Other)
    return std::nullopt;
  int Saved = errno;
  flockfile(Stream);
  bool IsHarmless =
      To == Destination::OwnOutput || staysInBuffer(*Stream, Written);
  SharedMappings::Range Buffer = {Stream->_IO_buf_base, Stream->_IO_buf_end};
  funlockfile(Stream);
  errno = Saved;
  return IsHarmless || isForOthers(Stream) ? std::optional(Buffer)
                                           : std::nullopt;
}

/// Buffer is that of a stream whose output is harmless, or else none.
static void announceOutput(std::optional<SharedMappings::Range> Buffer) {
  if (!sluice_pending)
    return;
  int Saved = errno;
  const auto *Shared =
      Buffer ? Session::current()->sharedMappings().get() : nullptr;
  errno = Saved;
  // A GPU would leave no pause in which the mappings are forgotten.
  if (Buffer && !Shared)
    Session::current()->expectSync();
  if (!Buffer || !Shared)
    return sluice_sync();
  // After setvbuf, the buffer is an array of the program's.
  sluice_touch(Buffer->First, Buffer->End - Buffer->First, true);
  for (auto [First, End] : *Shared)
    sluice_touch(First, End - First, true);
}

static void announceOstream(void *Ostream, uint64_t SizeInBytes,
                            unsigned NumTies) {
  constexpr unsigned MaxTies = 3;
  std::optional<OstreamSink> Sink = sinkOf(Ostream);
  // The library formats a floating-point number by vsnprintf.
  if (!Sink || NumTies > MaxTies || mayUseHook(Hook::Conversions))
    return sluice_sync();
  if (Sink->Tied)
    announceOstream(Sink->Tied, UINT64_MAX, NumTies + 1);
  Text Written = {};
  if (Sink->FlushesEachText ||
      __builtin_add_overflow(SizeInBytes, Sink->PaddingInBytes,
                             &Written.SizeInBytes))
    Written.SizeInBytes = UINT64_MAX;
  if (!Sink->Buffer)
    return announceOutput(bufferIfHarmless(Sink->File, Written));
  Destination To = destinationOf(Sink->File);
  bool IsHarmless =
      To == Destination::OwnOutput ||
      (To == Destination::LogFile &&
       (Written.SizeInBytes < Sink->RoomInBytes || isForOthers(Sink->File)));
  announceOutput(IsHarmless ? Sink->Buffer : std::nullopt);
}

int32_t sluice_before_call(const void *Callee, uint32_t Output, void *Stream,
                           uint64_t SizeInBytes, const char *Format, ...) {
  countCall();
  if (!sluice_pending)
    return 0;
  if ((Callee && !isInSystemLibrary(Callee)) ||
      (Format && !isPlainFormat(Format)) ||
      (Output == SLUICE_OUTPUT_RANDOM_STATE && mayUseHook(Hook::RandomState))) {
    sluice_sync();
  } else if (Output == SLUICE_OUTPUT_STDOUT || Output == SLUICE_OUTPUT_STREAM) {
    Text Written = {SizeInBytes, Format, {}};
    va_start(Written.Arguments, Format);
    announceOutput(bufferIfHarmless(
        Output == SLUICE_OUTPUT_STDOUT ? stdout : static_cast<FILE *>(Stream),
        Written));
    va_end(Written.Arguments);
  } else if (Output == SLUICE_OUTPUT_OSTREAM) {
    announceOstream(Stream, SizeInBytes, 0);
  }
  return sluice_pending ? std::exchange(errno, 0) : 0;
}

void sluice_after_call(int32_t Saved) {
  int Raised = errno;
  // The call has failed. Launches that came before must not hide why.
  if (Raised)
    sluice_touch(&errno, sizeof(int), true);
  errno = Raised ? Raised : Saved;
}

uint64_t sluice_touch_string(const char *String) {
  // A byte must be current before it can tell whether another follows.
  constexpr uint64_t StepInBytes = 32;
  uint64_t Length = 0;
  for (; String && sluice_pending; ++Length) {
    if (Length % StepInBytes == 0)
      sluice_touch(String + Length, StepInBytes, false);
    if (!String[Length])
      break;
  }
  return Length;
}

/// All that lies below the break, which has the small blocks of malloc.
static SharedMappings::Range mainHeap() {
  constexpr uintptr_t FirstPage = 4096;
  return {reinterpret_cast<char *>(FirstPage), static_cast<char *>(sbrk(0))};
}

static void touchBetween(const void *First, const void *End) {
  sluice_touch(First,
               reinterpret_cast<uintptr_t>(End) -
                   reinterpret_cast<uintptr_t>(First),
               true);
}

void sluice_touch_object(const void *Address) {
  if (!Address || !sluice_pending)
    return;
  if (dl_find_object Found;
      !_dl_find_object(const_cast<void *>(Address), &Found))
    return touchBetween(Found.dlfo_map_start, Found.dlfo_map_end);
  auto Here = reinterpret_cast<uintptr_t>(Address);
  for (SharedMappings::Range Area : {mainHeap(), stackOfThread()})
    if (reinterpret_cast<uintptr_t>(Area.First) <= Here &&
        Here <= reinterpret_cast<uintptr_t>(Area.End))
      return touchBetween(Area.First, Area.End);
  sluice_sync();
}

_Unwind_Reason_Code sluice_call_unwinds(int, _Unwind_Action Actions,
                                        _Unwind_Exception_Class,
                                        _Unwind_Exception *,
                                        _Unwind_Context *) {
  if (Actions & _UA_CLEANUP_PHASE)
    sluice_sync();
  return _URC_CONTINUE_UNWIND;
}
