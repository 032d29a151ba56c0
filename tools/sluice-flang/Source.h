// Cuts Fortran source into statements and directives, without parsing them.

#ifndef SLUICE_TOOLS_FLANG_SOURCE_H
#define SLUICE_TOOLS_FLANG_SOURCE_H

#include <string>
#include <string_view>
#include <vector>

namespace sluice::fortran {

/// What the command line says about the source.
struct Dialect {
  bool IsFixedForm = false;
  size_t LineLength = 72;
  bool ReadsDebugLines = false;
  /// Lines that start with `!$` are code.
  bool HasOpenMP = false;
  /// For -sluice-directives.
  bool TakesDirectives = false;
  std::vector<std::string> IncludeFolders;
};

struct Line {
  std::string Text;
  /// As messages name it.
  std::string File;
  unsigned Number;
};

/// Both count from 0.
struct Position {
  size_t Line, Column;
};

struct Item {
  enum {
    Statement,
    /// Comments that start with `!$spd`, `!$omp`, `!$acc` and `!dir$`.
    Sluice,
    OpenMP,
    OpenACC,
    Hint,
    /// Of the preprocessor. Else is also #elif.
    If,
    Else,
    EndIf
  } Kind = Statement;
  /// In lower case, without the label or the sentinel. Only Sluice's directives
  /// keep their blanks. Each string is one apostrophe.
  std::string Text;
  /// Where each character of a statement's Text is.
  std::vector<Position> Places;
  /// 0 if it has none.
  unsigned Label = 0;
  std::vector<Position> LabelPlaces;
  size_t FirstLine = 0;
  /// Of the semicolon after it, or else past the end of its last line.
  Position End = {};
  /// A directive between the lines of a statement.
  bool Interrupts = false;
};

/// The lines of a file, with those of the files that it includes in their
/// places. None if it cannot be read.
std::vector<Line> readLines(const std::string &Path, const Dialect &Form);

/// Whether a line is `#include MACRO`, which only flang can follow.
bool includesByMacro(const std::vector<Line> &Lines, const Dialect &Form);

std::vector<Item> findItems(const std::vector<Line> &Lines, Dialect Form);

inline bool startsWith(std::string_view Text, std::string_view Prefix) {
  return Text.substr(0, Prefix.size()) == Prefix;
}

inline bool contains(std::string_view Text, std::string_view Part) {
  return Text.find(Part) != std::string_view::npos;
}

} // namespace sluice::fortran

#endif
