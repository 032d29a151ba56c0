// Builds a design with Verilator.
//
// Verilator makes code for every instance, and a cascade has hundreds of the
// same few operators. So each large operator is built alone, once, and in the
// design a stub clocks an instance of that model. This is exact because an
// operator's output comes straight from a register.

#include "Verilate.h"
#include "Cache.h"
#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

using namespace sluice::verilog;
using sluice::spd::Source;
using std::string;

namespace {

struct LargeOperator {
  string Module;
  /// The first is the width of the operands, and WIDTH that of the result.
  std::vector<string> Parameters;
  string Operands;
};

struct Toolchain {
  string Compiler, Version, Headers;
  Command Flags;
  /// Has verilated.o, and common.h with its precompiled form.
  string Runtime;

  Command compile(const Command &More) const {
    Command Words = {Compiler,
                     "-std=c++17",
                     "-w",
                     "-fPIC",
                     "-fvisibility=hidden",
                     "-ffunction-sections",
                     "-pthread",
                     "-I",
                     Headers,
                     "-I",
                     Headers + "/vltstd"};
    Words.insert(Words.end(), Flags.begin(), Flags.end());
    Words.insert(Words.end(), More.begin(), More.end());
    return Words;
  }
};

} // namespace

static const char CommonHeader[] = R"(#include "verilated.h"
#include "verilated_dpi.h"
struct Operator {
  virtual ~Operator() = default;
  virtual uint64_t tick(bool Enable, uint64_t A, uint64_t B, uint64_t C) = 0;
};
)";

static const char RuntimeSource[] = R"(#include "verilated.cpp"
#include "verilated_dpi.cpp"
#include "verilated_threads.cpp"
)";

static const char DesignSource[] = R"(
#define EXPORT extern "C" __attribute__((visibility("default")))
struct Model {
  VerilatedContext Context;
  std::vector<std::unique_ptr<Operator>> Operators;
  std::unique_ptr<Vmodel> Top;
};
static thread_local Model *Opening;

void *sluice_instantiate(int Kind) {
  Opening->Operators.emplace_back(Makers[Kind](&Opening->Context));
  return Opening->Operators.back().get();
}
long long sluice_tick(void *Op, char Enable, long long A, long long B, long long C) {
  return static_cast<Operator *>(Op)->tick(Enable, A, B, C);
}
EXPORT void *sluice_model_open(void **Pins) {
  Model *M = Opening = new Model;
  M->Context.threads(1);
  M->Top.reset(new Vmodel(&M->Context));
  Vmodel &T = *M->Top;
  for (void *Pin : std::initializer_list<void *>{&T.aclk, &T.aresetn PINS})
    *Pins++ = Pin;
  T.eval();
  return M;
}
EXPORT void sluice_model_eval(void *M) { static_cast<Model *>(M)->Top->eval(); }
EXPORT void sluice_model_close(void *M) { delete static_cast<Model *>(M); }
)";

static std::optional<Toolchain> findToolchain(string &Why) {
  auto Ask = [&](const Command &Words, string &Into) {
    std::optional<string> Output = runIn("/", Words, Why);
    if (Output)
      Into = Output->substr(0, Output->find('\n'));
    return Output.has_value();
  };
  Toolchain T;
  T.Compiler = SLUICE_MODEL_COMPILER;
  string CompilerVersion;
  if (Ask({T.Compiler, "--version"}, CompilerVersion))
    // An update of the system's headers must not spoil the cache.
    T.Flags = {"-fpch-instantiate-templates", "-Xclang", "-fno-validate-pch"};
  else
    T.Compiler = "c++";
  if (!Ask({"verilator", "--version"}, T.Version) ||
      !Ask({"verilator", "--getenv", "VERILATOR_ROOT"}, T.Headers) ||
      (CompilerVersion.empty() &&
       !Ask({T.Compiler, "--version"}, CompilerVersion)))
    return std::nullopt;
  T.Version += CompilerVersion;
  T.Headers += "/include";
  std::optional<string> Header =
      buildCached({{{"common.h", CommonHeader}}, {}, ""}, Why);
  if (!Header)
    return std::nullopt;
  // A precompiled header remembers its source's path, which must not move.
  std::optional<string> Runtime = buildCached(
      {{{"verilated-all.cpp", RuntimeSource}, {"common.h", CommonHeader}},
       {T.compile({"-O1", "-c", "verilated-all.cpp", "-o", "verilated.o"}),
        T.compile({"-O0", "-x", "c++-header", *Header + "/common.h", "-o",
                   "common.h.gch"})},
       T.Version},
      Why);
  if (!Runtime)
    return std::nullopt;
  T.Runtime = *Runtime;
  return T;
}

/// Verilates Files, and joins the C++ that comes of it into scratch/all.cpp.
static std::vector<Command> verilateCommands(const std::vector<Source> &Files,
                                             const string &Top,
                                             const string &Prefix,
                                             const Command &More) {
  Command Words = {"verilator",   "--cc", "--no-timing",  "-Wno-fatal",
                   "-Wno-lint",   "-O3",  "--x-assign",   "fast",
                   "--x-initial", "fast", "--Mdir",       "scratch",
                   "--prefix",    Prefix, "--top-module", Top};
  Words.insert(Words.end(), More.begin(), More.end());
  for (const Source &File : Files)
    Words.push_back(File.Name);
  return {Words, {"sh", "-c", "cat scratch/V*.cpp > scratch/all.cpp"}};
}

/// Returns the object file that defines make_Name.
static std::optional<string>
buildOperator(const Toolchain &T, const LargeOperator &Op, const string &Name,
              const std::vector<string> &Values, string &Why) {
  Recipe R{filesOf(Op.Module), {}, T.Version};
  Command Parameters;
  for (size_t I = 0; I < Values.size(); ++I)
    Parameters.push_back("-G" + Op.Parameters[I] + "=" + Values[I]);
  R.Commands = verilateCommands(R.Files, Op.Module, "V" + Name, Parameters);
  string Text = string(CommonHeader) +
                "#include \"scratch/all.cpp\"\nnamespace {\n"
                "struct Instance : Operator {\n  V" +
                Name +
                " M;\n  Instance(VerilatedContext *Context) : M(Context) {}\n"
                "  uint64_t tick(bool Enable, uint64_t a, uint64_t b, uint64_t "
                "c) override {\n";
  for (char Operand : Op.Operands)
    Text += string("    M.") + Operand + " = " + Operand + ";\n";
  // The public eval keeps a queue of messages for threads, which costs more
  // than an operator does.
  string Eval = "V" + Name + "___024root___eval(M.rootp);\n";
  Text +=
      "    M.ce = Enable;\n    M.clk = 0;\n    " + Eval +
      "    M.clk = 1;\n    " + Eval +
      "    return M.y;\n  }\n};\n}\nOperator *make_" + Name +
      "(VerilatedContext *Context) {\n  Instance *I = new Instance(Context);\n"
      "  I->M.eval();\n  return I;\n}\n";
  R.Files.push_back({"operator.cpp", Text});
  R.Commands.push_back(T.compile({"-O2", "-c", "operator.cpp"}));
  std::optional<string> Folder = buildCached(R, Why);
  return Folder ? std::optional(*Folder + "/operator.o") : std::nullopt;
}

/// Kind is an expression in the parameters.
static string stubOf(const LargeOperator &Op, const string &Kind) {
  string Text = "module " + Op.Module + " #(";
  for (const string &Name : Op.Parameters)
    Text += "parameter " + Name + " = 32" +
            (&Name == &Op.Parameters.back() ? ") (input clk, ce" : ", ");
  string Arguments;
  for (char Name : string("abc"))
    if (Op.Operands.find(Name) == string::npos) {
      Arguments += ", 0";
    } else {
      Text += ", input [" + Op.Parameters[0] + "-1:0] " + Name;
      Arguments += string(", 64'(") + Name + ")";
    }
  return Text + ", output reg [WIDTH-1:0] y);\n  chandle model;\n" +
         "  initial model = sluice_instantiate(" + Kind + ");\n" +
         "  always @(posedge clk) y <= WIDTH'(sluice_tick(model, 8'(ce)" +
         Arguments + "));\nendmodule\n";
}

/// The distinct parameter lists with which Text instantiates Module.
static std::map<string, std::vector<string>> instancesOf(const string &Module,
                                                         const string &Text) {
  std::map<string, std::vector<string>> ByName;
  string Start = "  " + Module + " #(";
  for (size_t At = 0; (At = Text.find(Start, At)) != string::npos;) {
    string Name = Module;
    std::vector<string> Values;
    for (At += Start.size(); Text[At - 2] != ')'; At += 2) {
      size_t End = Text.find_first_of(",)", At);
      Name += "_" + Values.emplace_back(Text.substr(At, End - At));
      At = End;
    }
    ByName[Name] = Values;
  }
  return ByName;
}

std::optional<string> sluice::verilog::verilate(const Circuit &Design,
                                                string &Why) {
  static const LargeOperator Large[] = {
      {"sl_divide", {"WIDTH", "SIGNED", "REMAINDER"}, "ab"},
      {"sl_float_add", {"WIDTH"}, "ab"},
      {"sl_float_divide", {"WIDTH"}, "ab"},
      {"sl_float_fma", {"WIDTH"}, "abc"},
      {"sl_float_multiply", {"WIDTH"}, "ab"},
      {"sl_float_resize", {"FROM", "WIDTH"}, "a"},
      {"sl_float_sqrt", {"WIDTH"}, "a"},
      {"sl_int_to_float", {"FROM", "WIDTH", "SIGNED"}, "a"}};
  static std::mutex Lock;
  static std::optional<Toolchain> T;
  std::lock_guard Guard(Lock);
  if (!T && !(T = findToolchain(Why)))
    return std::nullopt;

  Recipe R{Design.Files, {}, T->Version};
  string Declarations, Makers, Pins;
  for (const string &Pin : Design.Pins)
    Pins += ", &T." + Pin;
  Command Link = {"-O0",       "-shared",
                  "-s",        "-Wl,--gc-sections",
                  "-include",  T->Runtime + "/common.h",
                  "model.cpp", "-o",
                  "model.so",  T->Runtime + "/verilated.o"};
  // The program's operator new must not become the model's.
  Link.insert(Link.end(),
              {"-static-libstdc++", "-Wl,--exclude-libs,ALL,-Bsymbolic"});
  unsigned NumKinds = 0;
  for (const LargeOperator &Op : Large) {
    string Kind;
    for (const auto &[Name, Values] : instancesOf(Op.Module, R.Files[0].Text)) {
      std::optional<string> Object = buildOperator(*T, Op, Name, Values, Why);
      if (!Object)
        return std::nullopt;
      Link.push_back(*Object);
      Declarations += "Operator *make_" + Name + "(VerilatedContext *);\n";
      Makers += "make_" + Name + ", ";
      for (size_t I = 0; I < Values.size(); ++I)
        Kind += (I ? " && " : "") + Op.Parameters[I] + " == " + Values[I];
      Kind += " ? " + std::to_string(NumKinds++) + " : ";
    }
    for (Source &File : R.Files)
      if (File.Name == Op.Module + ".v")
        File.Text = stubOf(Op, Kind + "-1");
  }
  R.Files.insert(
      R.Files.begin(),
      {"stubs.sv",
       "import \"DPI-C\" function chandle sluice_instantiate(int kind);\n"
       "import \"DPI-C\" function longint sluice_tick(chandle model, "
       "byte ce, longint a, longint b, longint c);\n"});
  R.Commands = verilateCommands(R.Files, Design.Top, "Vmodel", {});
  R.Commands.push_back(T->compile(Link));
  R.Files.push_back(
      {"model.cpp",
       "#include \"scratch/all.cpp\"\n" + Declarations +
           "static Operator *(*const Makers[])(VerilatedContext *) = {" +
           Makers + "nullptr};\n#define PINS " + Pins + DesignSource});
  std::optional<string> Folder = buildCached(R, Why);
  return Folder ? std::optional(*Folder + "/model.so") : std::nullopt;
}
