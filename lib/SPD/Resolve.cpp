// The rules of one module: every variable is assigned once, and none depends on
// itself but through a feedback.

#include "Resolve.h"
#include "Library.h"
#include <unordered_map>
#include <unordered_set>

using namespace sluice::spd;

namespace {

class Resolver {
public:
  Resolver(Module &M, Diagnostics &Diags) : M(M), Diags(Diags) {}

  void run() {
    if (M.In.Name.empty() || M.Out.Name.empty())
      return Diags.error(M.Where,
                         "'" + M.Name + "' needs " +
                             (M.In.Name.empty() ? "a Main_In" : "a Main_Out"));
    if (M.In.Name == M.Out.Name)
      return Diags.error(M.Where, "both interfaces are called '" + M.In.Name +
                                      "'; call them Mi and Mo");
    unsigned Before = Diags.numErrors();
    declare(M.In, Inputs);
    declare(M.Out, Outputs);
    std::unordered_set<std::string> Labels;
    for (size_t I = 0; I < M.Statements.size(); ++I) {
      Statement &S = M.Statements[I];
      if (!S.Label.empty() && !Labels.insert(S.Label).second)
        Diags.error(S.Where, "the label '" + S.Label + "' is used twice");
      for (Reference &Result : S.Results)
        assign(Result, I);
    }
    for (Statement &S : M.Statements)
      for (Term &T : S.Terms)
        if (T.What == Term::Variable && bind(T.Use) == Unknown)
          Diags.error(T.Where, "'" + T.Use.Name + "' is not defined");
    for (const Reference &Port : M.Out.Ports)
      if (Assigner[Port.Variable] == Nobody)
        Diags.error(Port.Where,
                    "the output '" + Port.Name + "' is never assigned");
    if (Diags.numErrors() == Before)
      sort();
  }

private:
  using Scope = std::unordered_map<std::string, unsigned>;
  enum Binding { Bound, Unknown, Reported };
  static constexpr size_t Nobody = ~size_t(0);

  void add(Reference &R, Scope &Into) {
    R.Variable = M.Variables.size();
    M.Variables.push_back(R.Name);
    Assigner.push_back(Nobody);
    if (!Into.emplace(R.Name, R.Variable).second)
      Diags.error(R.Where, "the port '" + R.Name + "' is listed twice");
  }

  void declare(PortList &List, Scope &Into) {
    for (Reference &Port : List.Ports) {
      if (!Port.Qualifier.empty() && Port.Qualifier != List.Name)
        Diags.error(Port.Where, "this port belongs to '" + List.Name + "'");
      add(Port, Into);
    }
  }

  Binding bind(Reference &R) {
    unsigned Matches = 0;
    auto Look = [&](const Scope &Where, const std::string &Qualifier) {
      auto Found = Where.find(R.Name);
      if (Found == Where.end() ||
          (!R.Qualifier.empty() && R.Qualifier != Qualifier))
        return;
      R.Variable = Found->second;
      ++Matches;
    };
    Look(Inputs, M.In.Name);
    Look(Outputs, M.Out.Name);
    Look(Locals, "");
    if (Matches == 1)
      return Bound;
    if (!Matches && R.Qualifier.empty())
      return Unknown;
    Diags.error(R.Where,
                Matches ? "'" + R.Name + "' is on both interfaces; write " +
                              M.In.Name + "::" + R.Name + " or " + M.Out.Name +
                              "::" + R.Name
                        : "there is no port '" + R.Qualifier + "::" + R.Name +
                              "'" + choicesAmong(portNames()));
    return Reported;
  }

  std::vector<std::string> portNames() const {
    std::vector<std::string> Names;
    for (const PortList *List : {&M.In, &M.Out})
      for (const Reference &Port : List->Ports)
        if (!Diags.isFull())
          Names.push_back(List->Name + "::" + Port.Name);
    return Names;
  }

  void assign(Reference &R, size_t By) {
    Binding Found = bind(R);
    if (Found == Reported)
      return;
    if (Found == Unknown)
      add(R, Locals);
    if (R.Variable < M.In.Ports.size())
      Diags.error(R.Where, "the input '" + R.Name + "' cannot be assigned");
    else if (Assigner[R.Variable] != Nobody)
      Diags.error(R.Where, "'" + R.Name + "' is assigned twice");
    Assigner[R.Variable] = By;
  }

  /// Depth first, with a stack of its own: chains can be very long.
  void sort() {
    enum State : char { New, Open, Done };
    std::vector<State> States(M.Statements.size(), New);
    std::vector<Statement> Sorted;
    struct Visit {
      size_t Index, NextTerm;
    };
    std::vector<Visit> Stack;
    for (size_t Root = 0; Root < States.size(); ++Root) {
      if (States[Root] == New)
        Stack.push_back({Root, 0});
      while (!Stack.empty()) {
        Visit &Top = Stack.back();
        Statement &S = M.Statements[Top.Index];
        States[Top.Index] = Open;
        if (Top.NextTerm == S.Terms.size() || closesLoop(S)) {
          States[Top.Index] = Done;
          Sorted.push_back(std::move(S));
          Stack.pop_back();
          continue;
        }
        const Term &T = S.Terms[Top.NextTerm++];
        size_t By =
            T.What == Term::Variable ? Assigner[T.Use.Variable] : Nobody;
        if (By == Nobody || States[By] == Done)
          continue;
        if (States[By] == Open)
          return Diags.error(
              T.Where,
              "'" + T.Use.Name +
                  "' depends on itself; a cycle must go through mFeedback");
        Stack.push_back({By, 0});
      }
    }
    M.Statements = std::move(Sorted);
  }

  Module &M;
  Diagnostics &Diags;
  Scope Inputs, Outputs, Locals;
  /// For each variable, the statement that assigns it.
  std::vector<size_t> Assigner;
};

} // namespace

void sluice::spd::resolve(Module &M, Diagnostics &Diags) {
  Resolver(M, Diags).run();
}
