// sluice-spd: checks, simulates, draws and tunes SPD, and turns it into
// Verilog.

#include "Commands.h"
#include "sluice/Stream/Text.h"
#include "sluice/Verilog/Core.h"
#include "sluice/Verilog/Model.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::spd;

static cl::SubCommand Check("check", "Check SPD files");
static cl::SubCommand Sim("sim", "Run a design on numbers from files");
static cl::SubCommand Verilog("verilog",
                              "Write a design as Verilog, with a testbench");
static cl::SubCommand Graph("graph",
                            "Draw a pipeline with its latencies and buffers");
static cl::SubCommand
    Explore("explore",
            "Find the best vector length, depth and pitch for an FPGA");

static cl::OptionCategory Category("Options");

static cl::list<std::string> Paths(cl::Positional, cl::OneOrMore,
                                   cl::desc("FILE..."), cl::cat(Category),
                                   cl::sub(Check), cl::sub(Sim),
                                   cl::sub(Verilog), cl::sub(Graph),
                                   cl::sub(Explore));
static cl::opt<std::string>
    Top("top", cl::value_desc("NAME"),
        cl::desc("The top module; by default the one that no other calls"),
        cl::cat(Category), cl::sub(Sim), cl::sub(Verilog), cl::sub(Graph));
static cl::opt<std::string>
    Output("o", cl::value_desc("PATH"),
           cl::desc("sim: the results. verilog: a folder. graph: a .dot, .svg, "
                    ".png or .pdf file. explore: an SVG plot"),
           cl::cat(Category), cl::sub(Sim), cl::sub(Verilog), cl::sub(Graph),
           cl::sub(Explore));
static cl::list<std::string>
    Inputs("in", cl::value_desc("PORT=FILE[:COLUMN]|PORT:=NUMBER"),
           cl::desc("The data of an input"), cl::cat(Category), cl::sub(Sim),
           cl::sub(Verilog));
static cl::opt<unsigned>
    Length("length", cl::value_desc("N"),
           cl::desc("Elements in the packet, where no file says"),
           cl::cat(Category), cl::sub(Sim), cl::sub(Verilog));
static cl::opt<bool> Hex("hex", cl::desc("Print bits, not numbers"),
                         cl::cat(Category), cl::sub(Sim));
static cl::opt<bool> RTL("rtl", cl::desc("Run the Verilog under Verilator"),
                         cl::cat(Category), cl::sub(Sim));
static cl::opt<unsigned>
    Stalls("stalls", cl::value_desc("PERCENT"),
           cl::desc("With --rtl: how often each side pauses"),
           cl::cat(Category), cl::sub(Sim));
static cl::opt<std::string>
    FPGA("fpga", cl::value_desc("NAME|FILE"),
         cl::desc("artix7-35t (the default), kintex7-325t, virtex7-690t, "
                  "cyclone5-a9, ecp5-85, or a JSON file"),
         cl::cat(Category), cl::sub(Verilog), cl::sub(Explore));
static cl::list<unsigned>
    Grid("grid", cl::CommaSeparated, cl::value_desc("N[,N[,N]]"),
         cl::desc("The size of the grid, innermost first"), cl::cat(Category),
         cl::sub(Explore));
static cl::list<unsigned>
    Pitch("pitch", cl::CommaSeparated, cl::value_desc("N[,N]"),
          cl::desc("Try only this pitch, as -sluice-pitch"), cl::cat(Category),
          cl::sub(Explore));
static cl::opt<unsigned> Lanes("vector-length", cl::value_desc("N"),
                               cl::desc("Try only this length"),
                               cl::cat(Category), cl::sub(Explore));
static cl::opt<unsigned> Steps("unroll", cl::value_desc("N"),
                               cl::desc("Try only this depth"),
                               cl::cat(Category), cl::sub(Explore));

static Error write(StringRef Path, function_ref<void(raw_ostream &)> Print) {
  return writeToOutput(Path.empty() ? "-" : Path, [&](raw_ostream &OS) {
    Print(OS);
    return Error::success();
  });
}

static int checkFiles() {
  Design D;
  Diagnostics Diags;
  loadDesign(Paths, D, Diags);
  check(D, Diags);
  errs() << Diags.text();
  return Diags.numErrors() != 0;
}

static const spd::Module *findTop(const Design &D, Diagnostics &Diags) {
  std::vector<const spd::Module *> Found;
  for (const std::unique_ptr<spd::Module> &M : D.Modules)
    if (M->Name == Top)
      Found.push_back(M.get());
  if (Top.empty())
    Found = D.roots();
  // Without a root the modules call each other, which elaboration explains.
  if (Top.empty() && Found.empty())
    return D.Modules.front().get();
  if (Found.size() == 1)
    return Found.front();
  Diags.error({},
              Found.empty()
                  ? "there is no module '" + Top + "'" + choicesAmong(D.names())
                  : "both '" + Found[0]->Name + "' and '" + Found[1]->Name +
                        "' could be the top module; choose with --top");
  return nullptr;
}

/// Host is set if Sluice wrote the top module.
static std::optional<Netlist> loadNetlist(std::optional<Interface> &Host) {
  Design D;
  Diagnostics Diags;
  std::optional<Netlist> Net;
  if (loadDesign(Paths, D, Diags))
    if (const spd::Module *M = findTop(D, Diags)) {
      Net = elaborate(D, *M, Diags);
      Host = Interface::parse(M->Where.File->Text);
      if (Host && Host->Top != M->Name)
        Host.reset();
    }
  errs() << Diags.text();
  return Net;
}

static Error simulateFiles(const Netlist &Net) {
  Expected<Packet> P = readPacket(Net, Inputs, Length);
  if (!P)
    return P.takeError();
  if (RTL) {
    std::string Why;
    std::unique_ptr<verilog::Model> Model = verilog::Model::load(Net, {}, Why);
    std::optional<verilog::Activity> Activity;
    if (!Model || !(Activity = Model->run(*P, Stalls, Why)))
      return createStringError(Why);
    errs() << Activity->Cycles << " cycles, " << Activity->Stalls
           << " stalls\n";
  } else {
    simulate(Net, *P);
  }
  return write(Output,
               [&](raw_ostream &OS) { printOutputs(Net, *P, Hex, OS); });
}

static Error writeVerilog(const Netlist &Net,
                          const std::optional<Interface> &Host) {
  constexpr int64_t MaxDefaultLength = 20'000;
  Expected<Device> On = findDevice(FPGA);
  if (!On)
    return On.takeError();
  // The testbench has its vectors as text.
  constexpr uint64_t MaxWords = 1U << 24;
  if (Length * uint64_t(Net.Inputs.size() + Net.Outputs.size()) > MaxWords)
    return createStringError(
        "the testbench would be too large; give a smaller --length");
  // Long enough for every line buffer to fill and go round.
  size_t Usual =
      std::min(2 * Timing(Net).LatencyInCycles + 100, MaxDefaultLength);
  Expected<Packet> P = Inputs.empty()
                           ? randomPacket(Net, Length ? Length : Usual)
                           : readPacket(Net, Inputs, Length);
  if (!P)
    return P.takeError();
  simulate(Net, *P);
  std::string Why;
  std::optional<verilog::Core> Core =
      Host ? verilog::planCore(Net, *Host, Why) : std::nullopt;
  std::vector<Source> Files =
      Core ? verilog::packageCore(*Core) : verilog::generate(Net);
  verilog::fitProducts(Files, multiplierOf(On->Kind));
  Files.push_back(verilog::generateTestbench(Net, *P));
  Files.back().Name.insert(0, "test/");

  std::string Folder = Output.empty() ? Net.Name : Output;
  if (std::error_code Status = sys::fs::create_directories(Folder + "/test"))
    return createFileError(Folder, Status);
  for (const Source &File : Files)
    if (Error E = write(Folder + "/" + File.Name,
                        [&](raw_ostream &OS) { OS << File.Text; }))
      return E;
  outs() << "top level: " << Folder << "/" << Files.front().Name << "\n";
  if (Core)
    outs() << "core: " << Folder << "/" << Core->name() << ".v\n";
  else if (Host)
    outs() << "no core: " << Why << "\n";
  printSummary(Net, *On, outs());
  return Error::success();
}

static Error drawGraph(const Netlist &Net) {
  auto Print = [&](raw_ostream &OS) { printGraph(Net, OS); };
  std::string Kind = sys::path::extension(Output).lower();
  if (is_contained({"", ".dot", ".gv"}, Kind))
    return write(Output, Print);
  if (!is_contained({".svg", ".png", ".pdf"}, Kind))
    return createStringError("graph writes .dot, .svg, .png and .pdf files");
  ErrorOr<std::string> Dot = sys::findProgramByName("dot");
  if (!Dot)
    return createStringError(
        "pictures need Graphviz; install it, or write a .dot file");
  SmallString<128> Text;
  if (std::error_code Status =
          sys::fs::createTemporaryFile("sluice", "dot", Text))
    return errorCodeToError(Status);
  FileRemover Remover(Text);
  if (Error E = write(Text, Print))
    return E;
  if (sys::ExecuteAndWait(*Dot,
                          {"dot", "-T" + Kind.substr(1), "-o" + Output, Text}))
    return createStringError("dot could not draw " + Output);
  return Error::success();
}

static Error exploreShapes() {
  if (Paths.size() > 1 || Grid.size() > NumDims || Pitch.size() > 2)
    return createStringError(
        "explore takes one file, up to three sizes and up to two pitches");
  if (std::string Kind = sys::path::extension(Output).lower();
      !Kind.empty() && Kind != ".svg")
    return createStringError("the plot is SVG; give -o a .svg file");
  // One shape is assessed at the design's own pitch.
  Choices Fixed{{Lanes, Steps}, Pitch.empty() && !(Lanes && Steps)};
  SmallString<128> Path(Paths[0]);
  auto File = MemoryBuffer::getFile(Path);
  if (File && sys::path::extension(Path) == ".spd") {
    if (std::optional<Interface> Host = Interface::parse((*File)->getBuffer()))
      Fixed.Pitch = std::max<int64_t>(Host->Pitch - Host->marginIn(2), 1),
      Fixed.Rows = std::max<int64_t>(Host->Rows - Host->marginIn(1), 1);
    sys::path::replace_extension(Path, "stream");
    if (!(File = MemoryBuffer::getFile(Path)))
      return createStringError(
          "other shapes are made from " + Path +
          ", which Sluice writes beside a top module; for the "
          "resources of any other design, use 'verilog'");
  }
  if (!File)
    return createFileError(Path, File.getError());
  Expected<stream::Module> M = stream::parseModule((*File)->getBuffer(), Path);
  if (!M)
    return M.takeError();
  if (M->Regions.size() > 1 || (M->Regions.empty() && M->Kernels.size() != 1))
    return createStringError(Path +
                             " must have one region, or one kernel alone");
  Expected<Device> On = findDevice(FPGA);
  if (!On)
    return On.takeError();
  if (!Pitch.empty())
    Fixed.Pitch = Pitch[0], Fixed.Rows = Pitch.size() > 1 ? Pitch[1] : 0;
  Point Sizes = {};
  std::copy(Grid.begin(), Grid.end(), Sizes.rbegin());
  if (is_contained(Grid, 0U) || is_contained(Pitch, 0U))
    return createStringError("--grid and --pitch take sizes from 1 up");

  Expected<Exploration> Tried = explore(*M, *On, Fixed, Sizes);
  if (!Tried)
    return Tried.takeError();
  printTable(*Tried, *On, outs());
  if (Output.empty())
    return Error::success();
  return write(Output, [&](raw_ostream &OS) { printPlot(*Tried, *On, OS); });
}

static Error checkOptions() {
  if (Stalls > 99 || (Stalls && !RTL))
    return createStringError("--stalls is 0 to 99, and needs --rtl");
  if (Lanes > 64 || (Lanes && !isPowerOf2_32(Lanes)) || Steps > 64)
    return createStringError("--vector-length is a power of two, and it and "
                             "--unroll are at most 64");
  return Error::success();
}

int main(int Count, char **Arguments) {
  InitLLVM Init(Count, Arguments);
  for (cl::SubCommand *Command : {&cl::SubCommand::getTopLevel(), &Check, &Sim,
                                  &Verilog, &Graph, &Explore})
    cl::HideUnrelatedOptions(Category, *Command);
  cl::SetVersionPrinter(
      [](raw_ostream &OS) { OS << "sluice-spd " SLUICE_VERSION "\n"; });
  cl::ParseCommandLineOptions(
      Count, Arguments, "Tools for SPD, the stream processing description\n");
  ExitOnError Require("sluice-spd: error: ");
  Require(checkOptions());
  if (Check)
    return checkFiles();
  if (Explore) {
    Require(exploreShapes());
    return 0;
  }
  if (!Sim && !Verilog && !Graph)
    Require(createStringError(
        "give a subcommand: check, sim, verilog, graph or explore"));
  std::optional<Interface> Host;
  std::optional<Netlist> Net = loadNetlist(Host);
  if (!Net)
    return 1;
  Require(Sim       ? simulateFiles(*Net)
          : Verilog ? writeVerilog(*Net, Host)
                    : drawGraph(*Net));
  return 0;
}
