// The table of the spd, rtl and axi back ends. Launches that match the
// prediction go through the region's design, and any other through its kernel's
// own.

#include "Cascade.h"
#include "Geometry/Arguments.h"
#include "Traffic.h"
#include "sluice/Runtime/Tentative.h"
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <utility>

using namespace sluice::spd;

static const sluice_services *Services;

/// An image is SPD, and then perhaps a zero and a model of its Verilog.
static std::string_view textOf(const sluice_image &Image) {
  return static_cast<const char *>(Image.Data);
}

static std::unique_ptr<Hardware> load(const sluice_image *Images,
                                      uint32_t NumImages, std::string &Why) {
  const sluice_image *Image = sluice_find_image(Images, NumImages, DeviceName);
  if (!Image) {
    Why = std::string("the nest has no hardware design; compile it with "
                      "-sluice-targets=") +
          DeviceName + " and read the warnings";
    return nullptr;
  }
  Source Text{"<design>", std::string(textOf(*Image))};
  std::string_view Model(textOf(*Image).data(), Image->SizeInBytes);
  Model.remove_prefix(std::min(Text.Text.size() + 1, Model.size()));
  std::optional<Interface> Host = Interface::parse(Text.Text);
  Diagnostics Diags;
  std::optional<Netlist> Net;
  std::map<std::string, Netlist> Folds;
  if (Host)
    Net = compile(Text, Host->Top, Diags);
  for (size_t I = 0; Net && I < Host->Stages.size(); ++I)
    if (const std::string &Name = Host->Stages[I].Fold;
        !Name.empty() && !Folds.count(Name))
      Folds[Name] = compile(Text, Name, Diags).value_or(Netlist());
  if (!Net || Diags.numErrors() || Net->Inputs.size() != Host->Inputs.size() ||
      Net->Outputs.size() != Host->Outputs.size()) {
    Why = "this runtime cannot read the design; it may come from a later "
          "Sluice. " +
          Diags.text();
    return nullptr;
  }
  return std::make_unique<Hardware>(
      Hardware{std::move(*Host), std::move(*Net), std::move(Folds), Model});
}

/// Whether different cells of the frame are different memory wherever a launch
/// writes. A stride of zero folds a dimension, which the guards allow.
static bool writesDistinctCells(const sluice_job &Job) {
  const sluice_kernel &K = *Job.Kernel;
  for (const sluice_access *W = K.Accesses; W < K.Accesses + K.NumAccesses; ++W)
    for (unsigned D = SLUICE_DIMS - K.Rank; D < SLUICE_DIMS; ++D) {
      if (!(W->Flags & SLUICE_ACCESS_WRITES) ||
          sluice::rt::viewOf(Job.Args, W->Stream).Stride[D])
        continue;
      if (sluice_box Domain = sluice::rt::domainOf(Job.Args);
          K.Flags & SLUICE_KERNEL_ORDERED && Domain.Hi[D] - Domain.Lo[D] > 1)
        return false;
      for (const sluice_access *A = K.Accesses; A < K.Accesses + K.NumAccesses;
           ++A)
        if (A->Stream == W->Stream && A->Tap[D] != W->Tap[D])
          return false;
    }
  return true;
}

static bool opens(Hardware &H, std::string &Why) {
  return H.Run || H.RunTrip || openEngine(H, *Services, Why);
}

namespace {

class Context {
public:
  bool accepts(const sluice_job &Job, std::string &Why) {
    // A point source, a probe or a memcpy waits in the queue, and so keeps the
    // cascade.
    if (const sluice_kernel &K = *Job.Kernel; sluice::rt::isHostStatement(K))
      return !K.NumTables && !(K.Flags & SLUICE_KERNEL_SETS_ERRNO);
    Hardware *H = designOf(Job, Why);
    if (H && !writesDistinctCells(Job)) {
      Why = "the nest writes an array whose rows coincide";
      return false;
    }
    return H && gridFits(H->Host, Job, Why) && tablesFit(*H, Job, Why);
  }

  /// Counts in Done, which so stays right if an exception comes.
  void run(const sluice_batch &Batch, uint32_t &Done, std::string &Why) {
    while (Done < Batch.NumJobs) {
      const sluice_job &Job = Batch.Jobs[Done];
      if (sluice::rt::isHostStatement(*Job.Kernel)) {
        sluice_box Domain = sluice::rt::domainOf(Job.Args);
        Services->RunOnHost(&Job, &Domain);
        ++Done;
        continue;
      }
      Hardware *H = designOf(Batch);
      Cascade C = H ? planJobs(H->Host, Batch, Done) : Cascade();
      // A job that cannot go with the next is quicker in its own design.
      bool IsAlone =
          !C.NumJobs || (C.NumJobs == 1 && Done + 1 < Batch.NumJobs &&
                         H->Host.Stages.size() > 1);
      // A board may hold only one of the two designs.
      Hardware *Own = designOf(Job, Why);
      if (C.NumJobs && !opens(IsAlone ? *Own : *H, Why))
        IsAlone = !IsAlone;
      if (IsAlone) {
        H = Own;
        C = planJob(H->Host, Job);
      }
      if (!opens(*H, Why))
        return;
      dropDeadStores(C, Batch, Done + C.NumJobs);
      CascadeResult Result = runCascade(*H, C, Batch, *Services, Why);
      if (Result == CascadeResult::Failed)
        return;
      if (Result == CascadeResult::DomainError)
        Errno = EDOM;
      if (!IsAlone)
        countFusedSteps(C);
      Done += C.NumJobs;
    }
  }

  /// What the program is to see in errno.
  int Errno = 0;

private:
  /// A step whose jobs go through the region's design in two cascades counts
  /// once.
  void countFusedSteps(const Cascade &C) {
    for (const Launch &L : C.Launches)
      if (std::exchange(LastFusedStep, L.Job->Step) != L.Job->Step)
        Services->Count("fused_steps", 1, SLUICE_COUNT_SUM);
  }

  Hardware *designOf(const sluice_job &Job, std::string &Why) {
    std::unique_ptr<Hardware> &H = Kernels[Job.KernelId];
    if (!H)
      H = load(Job.Kernel->Images, Job.Kernel->NumImages, Why);
    return H.get();
  }

  Hardware *designOf(const sluice_batch &Batch) {
    auto [Known, IsNew] = Regions.try_emplace(Batch.RegionId);
    std::string Ignored;
    if (IsNew)
      Known->second =
          load(Batch.Region->Images, Batch.Region->NumImages, Ignored);
    return Known->second.get();
  }

  std::map<uint64_t, std::unique_ptr<Hardware>> Kernels, Regions;
  uint64_t LastFusedStep = UINT64_MAX;
};

} // namespace

/// Runs Work without an exception or an errno that the program could see.
template <class Function>
static void guarded(sluice_message *Message, Function Work) {
  int Errno = errno;
  std::string Why;
  try {
    Work(Why);
    std::snprintf(Message->Text, sizeof Message->Text, "%s", Why.c_str());
  } catch (const std::exception &Error) {
    std::snprintf(Message->Text, sizeof Message->Text, "%s", Error.what());
  }
  Message->Text[std::strcspn(Message->Text, "\n")] = '\0';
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
    std::optional<Interface> Host = Interface::parse(textOf(*Image));
    if (!Host)
      return;
    // Steps after a reduction may run in vain.
    bool Reduces = std::any_of(
        Host->Outputs.begin(), Host->Outputs.end(), [](const Role &R) {
          return R.What == Role::Term || R.What == Role::Total;
        });
    Steps = Host->Steps * (Reduces ? 1 : TripsInBatch);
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
  static const sluice_backend Table = {
      SLUICE_BACKEND_VERSION,
      SLUICE_BACKEND_EXACT_TABLES | SLUICE_BACKEND_RUNS_AHEAD | DeviceFlags,
      probe,
      openContext,
      closeContext,
      accepts,
      depth,
      run};
  Services = Given;
  return &Table;
}
