// Hooks Sluice into each of clang's parses. Nothing is hooked when clang only
// preprocesses, so -E prints the pragmas as they were written.

#include "sluice/Frontend/Frontend.h"
#include "Marking.h"
#include "MemberNames.h"
#include "Pragmas.h"
#include "Prescan.h"
#include "sluice/Support/Journal.h"
#include "sluice/Support/Options.h"
#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/DeclGroup.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include <dlfcn.h>

using namespace clang;
using namespace sluice;

namespace {
struct ConsumerList : MultiplexConsumer {
  static const auto &of(ASTConsumer &All) {
    return static_cast<MultiplexConsumer &>(All).*&ConsumerList::Consumers;
  }
};
} // namespace

/// The module that this parse generates, if any. The class that owns it has no
/// installed header, so it is recognised and called by its exported symbols.
static llvm::Module *findModule(CompilerInstance &CI) {
  auto *Table = static_cast<void **>(
      dlsym(RTLD_DEFAULT, "_ZTVN5clang15BackendConsumerE"));
  auto *GetModule = reinterpret_cast<llvm::Module *(*)(ASTConsumer *)>(
      dlsym(RTLD_DEFAULT, "_ZNK5clang15BackendConsumer9getModuleEv"));
  if (!Table || !GetModule)
    return nullptr;
  // An object points past the table's offset-to-top and type_info slots.
  for (const auto &Consumer : ConsumerList::of(CI.getASTConsumer()))
    if (*reinterpret_cast<void **>(Consumer.get()) == Table + 2)
      return GetModule(Consumer.get());
  return nullptr;
}

/// Lets the passes speak of the user's lines and variables without -g. Like
/// -Rpass, this adds nothing to the object file.
static void keepLocationsAndNames(CompilerInstance &CI, llvm::Module &M) {
  M.getContext().setDiscardValueNames(false);
  // Modules built on the fly must agree with the options that hashed them.
  if (CI.getLangOpts().Modules && CI.getLangOpts().ImplicitModules)
    return;
  if (CI.getCodeGenOpts().getDebugInfo() == llvm::codegenoptions::NoDebugInfo)
    CI.getCodeGenOpts().setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
}

/// The text of one of the plugin's options, if it was given.
static std::optional<std::string> givenOption(StringRef Name) {
  auto *Given = static_cast<llvm::cl::opt<std::string> *>(
      llvm::cl::getRegisteredOptions().lookup(Name));
  if (!Given || !Given->getNumOccurrences())
    return std::nullopt;
  return *Given;
}

static bool wantsPages() { return givenOption("sluice-emit-dir").has_value(); }

/// A bad value is reported by the passes.
static bool wantsDirectives() {
  std::optional<std::string> Text = givenOption("sluice-directives");
  return Text && llvm::expectedToOptional(parseOptions({{"directives", *Text}}))
                     .value_or(Options())
                     .Directives;
}

/// Set once, before clang starts.
static RegisterPasses PassRegistration;

namespace {
/// Runs after a precompiled header has been checked against the options, and
/// before the code generator reads them.
class Setup : public ASTConsumer, ASTMutationListener {
public:
  explicit Setup(CompilerInstance &CI) : CI(CI) {}

  void Initialize(ASTContext &) override {
    Preprocessor &PP = CI.getPreprocessor();
    // Then any file may have a time loop, which needs its line.
    bool Implies = wantsDirectives() && !CI.getLangOpts().OpenMPIsTargetDevice;
    bool Expected = Implies || mayHavePragmas(PP);
    Generated = findModule(CI);
    if (Generated && wantsPages())
      journal::open(*Generated);
    if (Generated && (Expected || wantsPages()))
      keepLocationsAndNames(CI, *Generated);
    KeepsNames =
        Generated && !Generated->getContext().shouldDiscardValueNames();
    if (Expected && CI.getFrontendOpts().Inputs.front().isPreprocessed())
      allowPragmaOperator(PP);
    const Warner Warnings = {
        PP, Generated,
        CI.getCodeGenOpts().OptimizationRemarkMissed.patternMatches(
            "sluice-offload")};
    handlePragmas(Warnings, Implies    ? Pragmas::Implied
                            : Expected ? Pragmas::Expected
                                       : Pragmas::Unexpected);
    if (Implies || CI.getLangOpts().OpenMP)
      Marks.emplace(Warnings, Implies);
    PP.setPredefines("#ifndef __SLUICE__\n"
                     "#define __SLUICE__ " SLUICE_VERSION_NUMBER "\n"
                     "#endif\n" +
                     PP.getPredefines());
  }

  // A lambda may stand where no declaration that a consumer gets leads to it.
  ASTMutationListener *GetASTMutationListener() override { return this; }
  void CompletedTagDefinition(const TagDecl *Tag) override {
    auto *Class = dyn_cast<CXXRecordDecl>(Tag);
    if (Marks && Class && Class->isLambda())
      Lambdas.push_back(Class);
  }

  // These also hear of what is made from a template.
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    markLambdas();
    if (Marks)
      for (Decl *D : Group)
        Marks->visit(*D);
    HandleInterestingDecl(Group);
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl *Function) override {
    if (Marks)
      Marks->visit(*Function);
  }
  /// What a precompiled header declares has been marked with it.
  void HandleInterestingDecl(DeclGroupRef Group) override {
    if (KeepsNames)
      Declared.insert(Declared.end(), Group.begin(), Group.end());
  }
  void HandleTagDeclDefinition(TagDecl *Tag) override {
    if (KeepsNames)
      Declared.push_back(Tag);
  }

  /// By now a struct without a tag has the name of its typedef.
  void HandleTranslationUnit(ASTContext &) override {
    markLambdas();
    if (KeepsNames)
      noteNames(Declared, *Generated);
  }

private:
  void markLambdas() {
    for (const CXXRecordDecl *Class : std::exchange(Lambdas, {}))
      if (CXXMethodDecl *Function = Class->getLambdaCallOperator())
        Marks->visit(*Function);
  }

  CompilerInstance &CI;
  llvm::Module *Generated = nullptr;
  std::optional<Marking> Marks;
  bool KeepsNames = false;
  std::vector<const Decl *> Declared;
  std::vector<const CXXRecordDecl *> Lambdas;
};

class Action : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &CI,
                                                 StringRef) override {
    // For -fplugin=, which by itself registers no passes.
    CI.getCodeGenOpts().PassBuilderCallbacks.emplace_back(PassRegistration);
    return std::make_unique<Setup>(CI);
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};
} // namespace

void sluice_register_frontend(RegisterPasses Register) {
  if (PassRegistration)
    return;
  PassRegistration = Register;
  static const FrontendPluginRegistry::Add<Action> Entry("sluice",
                                                         "#pragma spd");
}
