// Finds the end of each statement that a directive stands before. No result
// depends on that, as the plugin takes whatever lies between two marks.
//
// A loop that shares its last statement with the marked one gets its own end:
//
//         DO 10 J = 1, N                   DO    J = 1, N
//   !$spd offload                          call sluice_mark(...)
//         DO 10 I = 1, N        ->         DO 10 I = 1, N
//      10 A(I,J) = 0                    10 A(I,J) = 0
//                                          call sluice_mark(...)
//                                          end do

#include "Marking.h"
#include "Constructs.h"
#include "sluice/Support/FortranMarks.h"
#include <algorithm>
#include <map>
#include <utility>

using namespace sluice::fortran;

static constexpr size_t None = std::string::npos;

namespace {
struct Message {
  std::string_view Name, Problem, Fix;
};
#define SLUICE_REASON(Name, Problem, Fix)                                      \
  constexpr Message Name = {#Name, Problem, Fix};
#include "sluice/Support/Reasons/FortranDriver.def"

struct Mark {
  MarkKind Kind;
  /// The directive's line, which also numbers the mark.
  size_t Line;
  /// The line that the call goes before.
  size_t Before;
  /// Whether it is from an earlier branch of an #if, and so has to stay there.
  bool IsPinned = false;
};

struct OpenConstruct {
  Role Opened;
  /// In Items.
  size_t Start;
  /// The outline of the directives before its loop, or of that which opens a
  /// team.
  std::string Clauses;
  std::vector<Mark> Marks;
};

/// What an #else goes back to.
struct State {
  std::vector<OpenConstruct> Open;
  /// The directives since the last statement.
  std::vector<Mark> Waiting;
  std::string Clauses;
  size_t FirstClauseLine = None;
  /// Whether one of them says that the loop is parallel.
  bool IsParallel = false;
};

class Marker {
public:
  Marker(std::vector<Line> Source, const Dialect &Form)
      : Form(Form), Lines(std::move(Source)), Items(findItems(Lines, Form)) {}
  MarkedSource run();

private:
  void visit(size_t Index);
  void addDirective(size_t Index);
  void leaveIf();
  void open(size_t Index, const Role &Opened);
  void close(size_t Index, Construct Which);
  bool impliesNest(const OpenConstruct &New) const;
  bool allowsCall() const;
  bool mayLeaveLabel(size_t Index, unsigned Label) const;
  void begin(const Mark &M, const Item &Statement);
  void end(const std::vector<Mark> &Marks, size_t Index);
  void blank(const std::vector<Position> &Places);
  std::string callFor(MarkKind Kind, size_t Line) const;
  void warn(size_t Line, const Message &Why);
  std::string print();

  const Dialect &Form;
  std::vector<Line> Lines;
  std::vector<Item> Items;
  State Now;
  /// For each open #if: the state before it, and after each earlier branch.
  std::vector<std::vector<State>> AtIf;
  /// By line: what goes before it, and what goes in or after it, by column.
  std::map<size_t, std::string> Before;
  std::map<size_t, std::map<size_t, std::string>> Within;
  MarkedSource Result;
};
} // namespace

static std::string lineMarker(const Line &Next) {
  return "# " + std::to_string(Next.Number) + " \"" + Next.File + "\"\n";
}

/// In both source forms, and in a pure procedure. OpenMP would take a `block`
/// that comes first for the whole of a construct.
std::string Marker::callFor(MarkKind Kind, size_t Line) const {
  std::string Place = lineMarker(Lines[Line]), Name = MarkFunction;
  return Place + "      continue\n" + Place +
         "      block; interface; pure subroutine " + Name +
         "(spd_k) bind(c)\n" + Place +
         "      integer(4), value :: spd_k; end subroutine; end interface\n" +
         Place + "      call " + Name + "(" +
         std::to_string(Line * NumMarkKinds + unsigned(Kind)) +
         "_4); end block\n";
}

void Marker::warn(size_t Line, const Message &Why) {
  const auto &[Text, File, Number] = Lines[Line];
  std::pair Problem(File + ":" + std::to_string(Number) + ":" +
                        std::to_string(Text.find('$')),
                    "directive ignored: " + std::string(Why.Problem) + " [" +
                        std::string(Why.Name) + "]; " + std::string(Why.Fix));
  if (!std::count(Result.Problems.begin(), Result.Problems.end(), Problem))
    Result.Problems.push_back(Problem);
}

void Marker::blank(const std::vector<Position> &Places) {
  for (auto [Line, Column] : Places)
    Lines[Line].Text[Column] = ' ';
}

void Marker::addDirective(size_t Index) {
  const Item &Directive = Items[Index];
  size_t Line = Directive.FirstLine;
  if (Directive.Text != "region" && Directive.Text != "offload")
    return warn(Line, UnknownDirective);
  if (Directive.Interrupts)
    return warn(Line, MisplacedDirective);
  Now.Waiting.push_back(
      {Directive.Text == "region" ? MarkKind::Region : MarkKind::Nest, Line,
       std::min(Items[firstClauseBefore(Items, Index)].FirstLine,
                Now.FirstClauseLine)});
}

/// One thread cannot stand in for such a team, unless all of it is one nest.
static bool isOneNest(std::string_view Team) {
  return startsWith(Team, "workshare") ||
         (startsWith(Team, "parallel") &&
          (contains(Team, "workshare") || contains(Team, "reduction(") ||
           contains(Team, "if(")));
}

static bool isForDevice(const OpenConstruct &Around) {
  return Around.Opened.Opens == Construct::Team &&
         (startsWith(Around.Clauses, "teams") ||
          (startsWith(Around.Clauses, "target") &&
           !startsWith(Around.Clauses, "targetdata")));
}

/// Whether the directive of a loop says that it is parallel.
static bool isParallel(const Item &Directive, const Dialect &Form) {
  const std::string &Text = Directive.Text;
  if (Directive.Kind != Item::OpenMP)
    return Directive.Kind == Item::OpenACC && !contains(Text, "loopseq");
  return Form.HasOpenMP
             ? startsWith(Text, "do") || startsWith(Text, "parallel") ||
                   startsWith(Text, "target") || startsWith(Text, "teams")
             : !startsWith(Text, "simd");
}

bool Marker::impliesNest(const OpenConstruct &New) const {
  auto IsNest = [](const Mark &M) { return M.Kind != MarkKind::Region; };
  auto HasNest = [&](const std::vector<Mark> &Marks) {
    return std::any_of(Marks.begin(), Marks.end(), IsNest);
  };
  if (!Form.TakesDirectives || HasNest(Now.Waiting) || !allowsCall() ||
      std::any_of(Now.Open.begin(), Now.Open.end(), [&](const auto &Around) {
        return HasNest(Around.Marks) || (Form.HasOpenMP && isForDevice(Around));
      }))
    return false;
  if (New.Opened.Opens == Construct::Team)
    return Form.HasOpenMP && Items[New.Start].Kind == Item::OpenMP &&
           (isOneNest(New.Clauses) || isForDevice(New));
  return New.Opened.Opens == Construct::Do &&
         (Now.IsParallel || (New.Clauses.empty() && !Now.Open.empty() &&
                             startsWith(Now.Open.back().Clauses, "kernels")));
}

bool Marker::allowsCall() const {
  return std::none_of(Now.Open.begin(), Now.Open.end(), [](const auto &Around) {
    return Around.Opened.Opens == Construct::Masked ||
           contains(Around.Clauses, "collapse(") ||
           contains(Around.Clauses, "tile") ||
           contains(Around.Clauses, "workshare");
  });
}

/// Whether the open loops that end at Label can get ends of their own. A jump
/// to it from outside the inner loop at Index would then change its meaning.
bool Marker::mayLeaveLabel(size_t Index, unsigned Label) const {
  for (const OpenConstruct &Around : Now.Open)
    if (Label && Around.Opened.EndLabel == Label)
      for (size_t I = Around.Start; I < Index; ++I)
        if (Construct Kind = roleOf(Items[I]).Opens;
            Kind != Construct::Do && Kind != Construct::Assignment &&
            contains(Items[I].Text, std::to_string(Label)))
          return false;
  return true;
}

/// A jump to the statement must pass the mark, so that takes the label.
void Marker::begin(const Mark &M, const Item &Statement) {
  std::string &Text = Before[M.Before];
  if (Statement.Label && Text.empty()) {
    std::string Label = std::to_string(Statement.Label);
    Label.resize(6, ' ');
    Text = lineMarker(Lines[M.Line]) + Label + "continue\n";
    blank(Statement.LabelPlaces);
  }
  Text += callFor(M.Kind, M.Line);
}

void Marker::end(const std::vector<Mark> &Marks, size_t Index) {
  if (Marks.empty())
    return;
  unsigned Label = Items[Index].Label;
  std::string Text;
  for (auto M = Marks.rbegin(); M != Marks.rend(); ++M)
    Text += callFor(MarkKind::End, M->Line);
  // Those that still hold marks add them as they are closed.
  for (auto Around = Now.Open.rbegin();
       Label && Around != Now.Open.rend() && Around->Opened.EndLabel == Label;
       ++Around) {
    blank(Around->Opened.EndLabelPlaces);
    Text += "      end do\n";
    for (; !Around->Marks.empty(); Around->Marks.pop_back())
      Text += callFor(MarkKind::End, Around->Marks.back().Line);
  }
  Position Where =
      Items[contains(Text, "end do") ? Index : lastEndAfter(Items, Index)].End;
  Within[Where.Line][Where.Column] += Text;
}

void Marker::open(size_t Index, const Role &Opened) {
  const Item &Statement = Items[Index];
  Construct Kind = Opened.Opens;
  OpenConstruct New = {Opened, Index, std::exchange(Now.Clauses, "")};
  if (Kind == Construct::Team)
    New.Clauses = outline(Statement.Text);
  if (size_t Line = std::min(Now.FirstClauseLine, Statement.FirstLine);
      impliesNest(New) && mayLeaveLabel(Index, Opened.EndLabel) &&
      (!Index || Items[Index - 1].End.Line < Statement.FirstLine))
    Now.Waiting.push_back({MarkKind::Implied, Line, Line});
  Now.FirstClauseLine = None;
  Now.IsParallel = false;
  // A region goes round a nest.
  std::sort(Now.Waiting.begin(), Now.Waiting.end(),
            [](const Mark &A, const Mark &B) {
              return std::pair(A.Kind, A.Line) < std::pair(B.Kind, B.Line);
            });
  size_t First = None;
  for (const Mark &M : Now.Waiting)
    First = M.IsPinned ? First : std::min(First, M.Before);
  for (Mark M : std::exchange(Now.Waiting, {})) {
    if (Kind == Construct::None || definesFunction(Items, Index)) {
      warn(M.Line, MisplacedDirective);
    } else if (!allowsCall() || !mayLeaveLabel(Index, Opened.EndLabel)) {
      warn(M.Line, EnclosedDirective);
    } else {
      M.Before = M.IsPinned ? M.Before : First;
      begin(M, Statement);
      New.Marks.push_back(M);
    }
  }
  if (Kind == Construct::Assignment)
    end(New.Marks, Index);
  else if (Kind != Construct::None)
    Now.Open.push_back(std::move(New));
}

void Marker::close(size_t Index, Construct Which) {
  auto Pop = [&] {
    std::vector<Mark> Marks = std::move(Now.Open.back().Marks);
    Now.Open.pop_back();
    end(Marks, Index);
  };
  unsigned Label = Items[Index].Label;
  auto EndsHere = [&] {
    return Label && !Now.Open.empty() &&
           Now.Open.back().Opened.EndLabel == Label;
  };
  if (!Now.Open.empty() && !EndsHere() && Now.Open.back().Opened.Opens == Which)
    Pop();
  while (EndsHere())
    Pop();
}

static bool hasLine(const std::vector<Mark> &Marks, size_t Line) {
  return std::any_of(Marks.begin(), Marks.end(),
                     [&](const Mark &M) { return M.Line == Line; });
}

/// A loop with a head in each branch ends the marks of them all. An end without
/// its start is ignored.
void Marker::leaveIf() {
  for (size_t Branch = 1; Branch < AtIf.back().size(); ++Branch) {
    for (const Mark &M : AtIf.back()[Branch].Waiting)
      if (!hasLine(Now.Waiting, M.Line))
        Now.Waiting.push_back({M.Kind, M.Line, M.Before, /*IsPinned=*/true});
    const std::vector<OpenConstruct> &Open = AtIf.back()[Branch].Open;
    for (size_t I = 0; I < std::min(Open.size(), Now.Open.size()); ++I)
      for (const Mark &M : Open[I].Marks)
        if (!hasLine(Now.Open[I].Marks, M.Line))
          Now.Open[I].Marks.push_back(M);
  }
  AtIf.pop_back();
}

void Marker::visit(size_t Index) {
  const Item &Next = Items[Index];
  Role Found = roleOf(Next);
  if (Next.Kind == Item::Sluice) {
    addDirective(Index);
  } else if (Next.Kind == Item::If) {
    AtIf.push_back({Now});
  } else if (Next.Kind == Item::Else && !AtIf.empty()) {
    AtIf.back().push_back(std::exchange(Now, AtIf.back().front()));
  } else if (Next.Kind == Item::EndIf && !AtIf.empty()) {
    leaveIf();
  } else if (Found.Opens == Construct::LoopDirective) {
    Now.Clauses += outline(Next.Text);
    Now.IsParallel |= isParallel(Next, Form);
    Now.FirstClauseLine = std::min(Now.FirstClauseLine, Next.FirstLine);
  } else if (Found.Opens != Construct::LoopDirectiveEnd) {
    open(Index, Found);
    close(Index, Found.Closes);
  }
}

std::string Marker::print() {
  std::string Text;
  const Line *Last = nullptr;
  // An #if may have skipped the marker of the line before.
  for (const Item &Each : Items)
    if (Each.Kind == Item::Else || Each.Kind == Item::EndIf)
      Before.try_emplace(Each.FirstLine + 1);
  for (size_t Index = 0; Index < Lines.size(); ++Index) {
    const Line &Next = Lines[Index];
    if (Before.count(Index) || !Last || Last->File != Next.File ||
        Last->Number + 1 != Next.Number)
      Text += Before[Index] + lineMarker(Next);
    Last = &Next;
    std::string Rest = Next.Text;
    for (const auto &[Column, Added] : Within[Index]) {
      Text += Rest.substr(0, Column) + "\n" + Added + lineMarker(Next);
      // What follows a semicolon keeps its column, which a tab has a say in.
      std::replace_if(
          Rest.begin(), Column == None ? Rest.end() : Rest.begin() + Column + 1,
          [](char C) { return C != '\t'; }, ' ');
    }
    Text += Rest + "\n";
  }
  return Text;
}

MarkedSource Marker::run() {
  for (size_t Index = 0; Index < Items.size(); ++Index)
    visit(Index);
  for (const Mark &M : Now.Waiting)
    warn(M.Line, MisplacedDirective);
  if (!Before.empty())
    Result.Text = print();
  return std::move(Result);
}

MarkedSource sluice::fortran::markSource(std::vector<Line> Lines,
                                         const Dialect &Form) {
  return Marker(std::move(Lines), Form).run();
}
