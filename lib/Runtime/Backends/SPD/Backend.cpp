// The table of the spd and rtl back ends. Steps that match the prediction go
// through the region's cascade, and any other launch through its kernel's own
// design.

#include "Launch.h"
#include <cerrno>
#include <cfenv>
#include <cstdio>
#include <cstring>
#include <map>

using namespace sluice::spd;

static const sluice_services *Services;

static std::unique_ptr<Hardware> load(const sluice_image *Images,
                                      uint32_t NumImages, std::string &Why) {
  const sluice_image *Image = sluice_find_image(Images, NumImages, DeviceName);
  if (!Image) {
    Why = std::string("the nest has no hardware design; compile it with "
                      "-sluice-targets=") +
          DeviceName + " and read the warnings";
    return nullptr;
  }
  Source Text{
      "<design>",
      {static_cast<const char *>(Image->Data), size_t(Image->SizeInBytes)}};
  std::optional<Interface> Host = Interface::parse(Text.Text);
  Diagnostics Diags;
  std::optional<Netlist> Net, Fold;
  if (Host)
    Net = compile(Text, Host->Top, Diags);
  if (Net && !Host->Fold.empty())
    Fold = compile(Text, Host->Fold, Diags);
  if (!Net || Diags.numErrors() || Net->Inputs.size() != Host->Inputs.size() ||
      Net->Outputs.size() != Host->Outputs.size()) {
    Why = "this runtime cannot read the design; it may come from a later "
          "Sluice. " +
          Diags.text();
    return nullptr;
  }
  return std::make_unique<Hardware>(
      Hardware{std::move(*Host), std::move(*Net), std::move(Fold)});
}

/// Whether different cells of the frame are different memory wherever a launch
/// writes. A stride of zero folds a dimension, which the guards allow.
static bool writesDistinctCells(const sluice_job &Job, bool IsAlone) {
  const sluice_kernel &K = *Job.Kernel;
  Arguments Args(Job);
  for (const sluice_access *W = K.Accesses; W < K.Accesses + K.NumAccesses; ++W)
    for (unsigned D = SLUICE_DIMS - K.Rank; D < SLUICE_DIMS; ++D) {
      if (!(W->Flags & SLUICE_ACCESS_WRITES) ||
          Args.viewOf(W->Stream).Stride[D])
        continue;
      if (!IsAlone)
        return false;
      for (const sluice_access *A = K.Accesses; A < K.Accesses + K.NumAccesses;
           ++A)
        if (A->Stream == W->Stream && A->Tap[D] != W->Tap[D])
          return false;
    }
  return true;
}

/// Whether the design's buffers are the match's, one for one where written.
static bool hasPlainBuffers(const Interface &Host, const sluice_region &Region,
                            const sluice_match &Match) {
  std::map<uint32_t, unsigned> Ours;
  for (unsigned I = 0; I < Match.NumSteps * Region.NumCalls; ++I) {
    const Stage &S = Host.Stages[I];
    for (unsigned Stream = 0; Stream < S.Buffers.size(); ++Stream) {
      uint32_t Role = Match.Roles[S.Step * Region.NumArrays +
                                  Region.Calls[S.Call].Arrays[Stream]];
      const sluice_buffer &B = Match.Buffers[Role];
      bool IsShared = Ours.emplace(Role, S.Buffers[Stream]).first->second !=
                      S.Buffers[Stream];
      if (B.Aliased || (IsShared && B.Written.Lo[0] < B.Written.Hi[0]))
        return false;
    }
  }
  return true;
}

namespace {

class Context {
public:
  bool accepts(const sluice_job &Job, std::string &Why) {
    Hardware *H = designOf(Job, Why);
    if (H && !writesDistinctCells(Job, /*IsAlone=*/true)) {
      Why = "the nest writes an array whose rows coincide";
      return false;
    }
    return H && tablesFit(*H, 0, Job, Why);
  }

  /// Counts in Done, which so stays right if an exception comes.
  void run(const sluice_batch &Batch, uint32_t &Done, std::string &Why) {
    while (Done < Batch.NumJobs) {
      Launches Jobs;
      Hardware *H = matchSteps(Batch, Done, Jobs);
      if (!H) {
        Jobs = {&Batch.Jobs[Done]};
        H = designOf(*Jobs[0], Why);
      }
      PassResult Result = runPass(*H, Jobs, Batch, *Services, Why);
      if (Result == PassResult::Failed)
        return;
      if (Result == PassResult::DomainError)
        Errno = EDOM;
      Done += Jobs.size();
    }
  }

  /// What the program is to see in errno.
  int Errno = 0;

private:
  Hardware *designOf(const sluice_job &Job, std::string &Why) {
    std::unique_ptr<Hardware> &H = Kernels[Job.KernelId];
    if (!H)
      H = load(Job.Kernel->Images, Job.Kernel->NumImages, Why);
    return H.get();
  }

  Hardware *matchSteps(const sluice_batch &Batch, uint32_t First,
                       Launches &Jobs) {
    const sluice_region &Region = *Batch.Region;
    auto [Known, IsNew] = Regions.try_emplace(Batch.RegionId);
    std::string Ignored;
    if (IsNew)
      Known->second = load(Region.Images, Region.NumImages, Ignored);
    Hardware *H = Known->second.get();
    sluice_match Match;
    if (!H || !Services->Match(&Batch, First, H->Host.Steps, 0, &Match) ||
        !hasPlainBuffers(H->Host, Region, Match))
      return nullptr;
    for (uint32_t I = 0; I < Match.NumJobs; ++I) {
      Jobs.push_back(&Batch.Jobs[First + I]);
      if (!writesDistinctCells(*Jobs.back(), /*IsAlone=*/false))
        return nullptr;
    }
    return isCompact(Jobs) ? H : nullptr;
  }

  std::map<uint64_t, std::unique_ptr<Hardware>> Kernels, Regions;
};

} // namespace

/// Runs Work without a trace in the program: masked lanes compute on anything,
/// so they must raise no floating-point exception.
template <class Function>
static void guarded(sluice_message *Message, Function Work) {
  int Errno = errno;
  std::fenv_t Environment;
  std::feholdexcept(&Environment);
  std::string Why;
  try {
    Work(Why);
    std::snprintf(Message->Text, sizeof Message->Text, "%s", Why.c_str());
  } catch (const std::exception &Error) {
    std::snprintf(Message->Text, sizeof Message->Text, "%s", Error.what());
  }
  Message->Text[std::strcspn(Message->Text, "\n")] = '\0';
  std::fesetenv(&Environment);
  errno = Errno;
}

static int32_t probe(sluice_message *Message) {
  bool Found = false;
  guarded(Message, [&](std::string &Text) { Found = probeDevice(Text); });
  return Found;
}

static int32_t openContext(void **Opened, sluice_message *Message) {
  *Opened = nullptr;
  guarded(Message, [&](std::string &) { *Opened = new Context; });
  return *Opened != nullptr;
}

static void closeContext(void *Opened) {
  delete static_cast<Context *>(Opened);
}

static int32_t accepts(void *Opened, const sluice_job *Job,
                       sluice_message *Message) {
  bool Accepts = false;
  guarded(Message, [&](std::string &Why) {
    Accepts = static_cast<Context *>(Opened)->accepts(*Job, Why);
  });
  return Accepts;
}

static uint32_t depth(void *, const sluice_region *Region) {
  const sluice_image *Image =
      sluice_find_image(Region->Images, Region->NumImages, DeviceName);
  uint32_t Steps = 0;
  sluice_message Ignored;
  guarded(&Ignored, [&](std::string &) {
    if (!Image)
      return;
    if (std::optional<Interface> Host = Interface::parse(
            {static_cast<const char *>(Image->Data), Image->SizeInBytes}))
      Steps = Host->Steps;
  });
  return Steps;
}

static uint32_t run(void *Opened, const sluice_batch *Batch,
                    sluice_message *Message) {
  Context &C = *static_cast<Context *>(Opened);
  C.Errno = errno;
  uint32_t Done = 0;
  guarded(Message, [&](std::string &Why) { C.run(*Batch, Done, Why); });
  errno = C.Errno;
  return Done;
}

const sluice_backend *sluice_backend_open(const sluice_services *Given) {
  static const sluice_backend Table = {SLUICE_BACKEND_VERSION,
                                       SLUICE_BACKEND_EXACT_TABLES,
                                       probe,
                                       openContext,
                                       closeContext,
                                       accepts,
                                       depth,
                                       run};
  Services = Given;
  return &Table;
}
