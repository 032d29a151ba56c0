// Messages with a line, a column and a caret.

#include "sluice/SPD/Syntax.h"
#include <algorithm>

using namespace sluice::spd;

void Diagnostics::error(Location Where, const std::string &Message) {
  // An error in a module is found again with each caller.
  ++NumErrors;
  if (!isFull() && Shown.insert({Where.File, Where.Offset, Message}).second)
    add(Where, "error", Message);
}

void Diagnostics::warning(Location Where, const std::string &Message) {
  if (NumWarnings++ < MaxMessages)
    add(Where, "warning", Message);
}

static bool continuesCharacter(char C) { return (C & 0xC0) == 0x80; }

void Diagnostics::add(Location Where, const char *Severity,
                      const std::string &Message) {
  std::string Tail = std::string(Severity) + ": " + Message + "\n";
  if (!Where.File) {
    Text += Tail;
    return;
  }
  const std::string &All = Where.File->Text;
  size_t At = std::min(Where.Offset, All.size());
  size_t Line = 1, Start = 0;
  for (size_t I = 0; I < At; ++I)
    if (All[I] == '\n' || (All[I] == '\r' && All[I + 1] != '\n')) {
      ++Line;
      Start = I + 1;
    }
  size_t End = std::min(All.find_first_of("\r\n", At), All.size());
  size_t Column = 1 + std::count_if(&All[Start], &All[At], [](char C) {
                    return !continuesCharacter(C);
                  });
  Text += Where.File->Name + ":" + std::to_string(Line) + ":" +
          std::to_string(Column) + ": " + Tail;

  // Generated SPD has lines of thousands of characters.
  constexpr size_t Context = 80;
  Start = std::max(Start + Context, At) - Context;
  End = std::min(End, At + Context);
  std::string Caret;
  for (size_t I = Start; I < End; ++I) {
    char C = All[I];
    Text += C != '\t' && static_cast<unsigned char>(C) < ' ' ? '?' : C;
    if (I < At && !continuesCharacter(C))
      Caret += C == '\t' ? '\t' : ' ';
  }
  Text += "\n" + Caret + "^\n";
}

std::string sluice::spd::choicesAmong(const std::vector<std::string> &Names) {
  constexpr size_t MaxShown = 80;
  if (Names.size() < 2)
    return Names.empty() ? "" : "; the only choice is " + Names[0];
  size_t Shown = std::min(Names.size() - 1, MaxShown);
  std::string Text = "; the choices are " + Names[0];
  for (size_t I = 1; I < Shown; ++I)
    Text += ", " + Names[I];
  return Text + " and " +
         (Shown + 1 == Names.size()
              ? Names.back()
              : std::to_string(Names.size() - Shown) + " more");
}
