// An object's members as a strip, and below it a strip for each new part. A
// member has the colour of its part in both.

#include "Figures.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace sluice;
using namespace sluice::page;
using journal::Layout;

static constexpr size_t MaxShown = 64, NumColours = 6;

static void noteRest(size_t Count, StringRef Noun, raw_ostream &OS) {
  if (Count > MaxShown)
    OS << "<i>and " << counted(Count - MaxShown, Noun) << "</i>";
}

static void drawStrip(const Layout &L, ArrayRef<int64_t> Members,
                      raw_ostream &OS) {
  OS << "<div class='strip'>";
  if (L.Count != "1")
    OS << "<i>" << escape(L.Count) << " ×</i>";
  for (int64_t Index : Members.take_front(MaxShown)) {
    const Layout::Member &M = L.Members[Index];
    OS << formatv("<span class='{0}'>{1}<small>{2} B</small></span>",
                  M.Part < 0 ? "dropped"
                             : "part" + std::to_string(M.Part % NumColours),
                  escape(M.Name), M.SizeInBytes);
  }
  noteRest(Members.size(), "other member", OS);
  OS << "</div>";
}

void page::drawLayout(const Layout &L, raw_ostream &OS) {
  OS << "<dl class='layout'><dt>Before</dt><dd>";
  drawStrip(L, to_vector(seq<int64_t>(L.Members.size())), OS);
  OS << "</dd>\n<dt>After</dt><dd>";
  for (ArrayRef<int64_t> Part : ArrayRef(L.Parts).take_front(MaxShown))
    drawStrip(L, Part, OS);
  noteRest(L.Parts.size(), "other part", OS);
  OS << "</dd></dl>\n";
  if (any_of(L.Members, [](const Layout::Member &M) { return M.Part < 0; }))
    OS << "<p class='note'>What is struck out is never read, and is "
          "dropped.</p>\n";
}
