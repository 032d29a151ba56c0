// The two source forms, and as much of the preprocessor as tells which lines
// there are. Macros are not expanded, and both sides of an #if are read.

#include "Source.h"
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <optional>

using namespace sluice::fortran;
namespace fs = std::filesystem;

static constexpr size_t None = std::string::npos;
static constexpr char Blanks[] = " \t\f";
/// In fixed form, counted from 0.
static constexpr size_t ContinuationColumn = 5;

static bool isDigit(char C) { return C >= '0' && C <= '9'; }

static std::string lower(std::string_view Text) {
  std::string Result(Text);
  for (char &C : Result)
    C = std::tolower(static_cast<unsigned char>(C));
  return Result;
}

static std::string_view trim(std::string_view Text) {
  Text.remove_prefix(std::min(Text.find_first_not_of(Blanks), Text.size()));
  return Text.substr(0, Text.find_last_not_of(Blanks) + 1);
}

static std::string withoutBlanks(std::string Text) {
  Text.erase(std::remove_if(Text.begin(), Text.end(),
                            [](char C) { return C == ' ' || C == '\t'; }),
             Text.end());
  return Text;
}

/// What follows the # of a line of the preprocessor's.
static std::optional<std::string> commandOf(std::string_view Text,
                                            const Dialect &Form) {
  size_t First = Text.find_first_not_of(Blanks);
  if (First == None || Text[First] != '#' ||
      (Form.IsFixedForm && First == ContinuationColumn))
    return std::nullopt;
  return lower(trim(Text.substr(First + 1)));
}

/// What stands between the first quotes or angle brackets.
static std::string quotedIn(const std::string &Text) {
  size_t Open = Text.find_first_of("\"'<");
  size_t Close =
      Open == None ? None
                   : Text.find(Text[Open] == '<' ? '>' : Text[Open], Open + 1);
  return Close == None ? "" : Text.substr(Open + 1, Close - Open - 1);
}

/// The file that this line of Includer names, where flang would find it.
static std::string findIncluded(const std::string &Text,
                                const std::string &Includer,
                                const Dialect &Form) {
  std::string Words =
      withoutBlanks(commandOf(Text, Form).value_or(lower(Text)));
  if (std::string_view Code = trim(Text); Form.HasOpenMP && Code.size() > 2 &&
                                          Code[1] == '$' &&
                                          contains(Blanks, Code.substr(2, 1)))
    Words.erase(0, 2);
  std::vector<std::string> Folders = {"."};
  if (startsWith(Words, "include'") || startsWith(Words, "include\""))
    Folders.insert(Folders.begin(), fs::path(Includer).parent_path());
  else if (!startsWith(Words, "include<"))
    return "";
  Folders.insert(Folders.end(), Form.IncludeFolders.begin(),
                 Form.IncludeFolders.end());
  std::error_code Ignored;
  for (const std::string &Folder : Folders)
    if (fs::path Path = fs::path(Folder) / quotedIn(Text);
        fs::is_regular_file(Path, Ignored))
      return Path;
  return "";
}

/// Gives Next the place that a line marker says. Flang writes the file first.
static void followMarker(const std::string &Text, const std::string &Command,
                         Line &Next) {
  std::string_view Rest =
      trim(std::string_view(Command).substr(startsWith(Command, "line") * 4));
  if (startsWith(Rest, "\""))
    Rest = trim(Rest.substr(Rest.rfind('"') + 1));
  if (Rest.empty() || !isDigit(Rest[0]))
    return;
  Next.Number = std::strtoul(Rest.data(), nullptr, 10);
  if (std::string File = quotedIn(Text); !File.empty())
    Next.File = File;
}

/// Open holds the files that are being read. A line that names one of them
/// again is under a guard, and is left to flang.
static bool appendLines(const std::string &Path, const Dialect &Form,
                        std::vector<fs::path> Open, std::vector<Line> &Into) {
  std::error_code Ignored;
  fs::path Real = fs::canonical(Path, Ignored);
  if (!fs::is_regular_file(Real, Ignored) ||
      std::count(Open.begin(), Open.end(), Real))
    return false;
  Open.push_back(Real);
  std::ifstream File(Path);
  constexpr std::string_view ByteOrderMark = "\xef\xbb\xbf";
  for (Line Next = {"", Path, 1}; std::getline(File, Next.Text);) {
    if (Next.Number == 1 && startsWith(Next.Text, ByteOrderMark))
      Next.Text.erase(0, ByteOrderMark.size());
    Next.Text.erase(Next.Text.find_last_not_of('\r') + 1);
    std::string Included = findIncluded(Next.Text, Path, Form);
    if (Included.empty() || !appendLines(Included, Form, Open, Into))
      Into.push_back(Next);
    ++Next.Number;
    if (std::optional<std::string> Command = commandOf(Next.Text, Form))
      followMarker(Next.Text, *Command, Next);
  }
  return File.eof();
}

std::vector<Line> sluice::fortran::readLines(const std::string &Path,
                                             const Dialect &Form) {
  std::vector<Line> Lines;
  if (!appendLines(Path, Form, {}, Lines))
    Lines.clear();
  return Lines;
}

bool sluice::fortran::includesByMacro(const std::vector<Line> &Lines,
                                      const Dialect &Form) {
  return std::any_of(Lines.begin(), Lines.end(), [&](const Line &Each) {
    return startsWith(commandOf(Each.Text, Form).value_or(""), "include") &&
           quotedIn(Each.Text).empty();
  });
}

namespace {
class Scanner {
public:
  explicit Scanner(Dialect Form) : Form(std::move(Form)) {}
  std::vector<Item> run(const std::vector<Line> &Lines);

private:
  void addCommand(const std::string &Command);
  bool addDirective(std::string_view Text);
  void addFixed(std::string_view Text);
  void addFree(std::string_view Text);
  /// Returns whether an ampersand ends the code.
  bool addCode(std::string_view Text, size_t Column);
  void addToLabel(char Digit, size_t Column);
  void beginStatement();
  Item &addItem(decltype(Item::Kind) Kind);

  Dialect Form;
  std::vector<Item> Items;
  size_t Row = 0;
  /// The latest statement, in Items.
  size_t Current = None;
  /// The quote of a string that is open.
  char Quote = 0;
  bool AwaitsCode = false, AwaitsDirective = false;
};
} // namespace

Item &Scanner::addItem(decltype(Item::Kind) Kind) {
  Item &New = Items.emplace_back();
  New.Kind = Kind;
  New.FirstLine = Row;
  New.End = {Row, None};
  return New;
}

void Scanner::beginStatement() {
  Current = Items.size();
  Quote = 0;
  addItem(Item::Statement);
}

void Scanner::addToLabel(char Digit, size_t Column) {
  Item &Statement = Items[Current];
  Statement.Label = Statement.Label * 10 + (Digit - '0');
  Statement.LabelPlaces.push_back({Row, Column});
}

void Scanner::addCommand(const std::string &Command) {
  if (startsWith(Command, "if"))
    addItem(Item::If);
  else if (startsWith(Command, "el"))
    addItem(Item::Else);
  else if (startsWith(Command, "endif"))
    addItem(Item::EndIf);
}

bool Scanner::addDirective(std::string_view Text) {
  size_t First = Text.find_first_not_of(Blanks);
  bool IsComment = Text[First] == '!'
                       ? !Form.IsFixedForm || First != ContinuationColumn
                       : Form.IsFixedForm && contains("cC*", Text.substr(0, 1));
  if (!IsComment)
    return false;
  constexpr size_t SentinelLength = 4;
  std::string Words = lower(Text.substr(First + 1));
  Words.resize(std::max(Words.size(), SentinelLength + 1), ' ');
  static constexpr std::pair<std::string_view, decltype(Item::Kind)> Kinds[] = {
      {"$spd ", Item::Sluice},
      {"$spd\t", Item::Sluice},
      {"$omp", Item::OpenMP},
      {"$acc", Item::OpenACC},
      {"dir$", Item::Hint}};
  const auto *Known =
      std::find_if(std::begin(Kinds), std::end(Kinds),
                   [&](auto &Row) { return startsWith(Words, Row.first); });
  if (Known == std::end(Kinds))
    return false;

  bool Continues = Form.IsFixedForm
                       ? !contains(" \t0", Words.substr(SentinelLength, 1))
                       : AwaitsDirective;
  Words = Words.substr(SentinelLength + Form.IsFixedForm,
                       Form.IsFixedForm ? Form.LineLength - 6 : None);
  Words = trim(Words.substr(0, Words.find('!')));
  if (Known->second == Item::Sluice) {
    addItem(Item::Sluice).Text = Words;
    return true;
  }
  AwaitsDirective = !Words.empty() && Words.back() == '&';
  std::replace(Words.begin(), Words.end(), '&', ' ');
  if (!Continues || Items.empty() || Items.back().Kind != Known->second)
    addItem(Known->second);
  Items.back().Text += withoutBlanks(Words);
  Items.back().End.Line = Row;
  if (Known->second == Item::Hint && (Words == "fixed" || Words == "free"))
    Form.IsFixedForm = Words == "fixed";
  return true;
}

/// A semicolon there is part of a Hollerith constant.
static bool isInParentheses(std::string_view Before) {
  return std::count(Before.begin(), Before.end(), '(') >
         std::count(Before.begin(), Before.end(), ')');
}

bool Scanner::addCode(std::string_view Text, size_t Column) {
  for (size_t I = Current + 1; I < Items.size(); ++I)
    Items[I].Interrupts = true;
  Items[Current].End = {Row, None};
  for (; Column < Text.size(); ++Column) {
    char C = Text[Column];
    if (C == '&' && !Form.IsFixedForm)
      if (size_t Next = Text.find_first_not_of(Blanks, Column + 1);
          Next == None || (!Quote && Text[Next] == '!'))
        return true;
    Item &Statement = Items[Current];
    if (Quote) {
      Quote = C == Quote ? 0 : Quote;
    } else if (C == '!') {
      break;
    } else if (C == ';' && !isInParentheses(Statement.Text)) {
      Statement.End = {Row, Column};
      beginStatement();
    } else if (isDigit(C) && Statement.Text.empty()) {
      addToLabel(C, Column);
    } else if (!contains(Blanks, {&C, 1})) {
      Quote = C == '"' || C == '\'' ? C : 0;
      Statement.Text += Quote ? "'" : lower({&C, 1});
      Statement.Places.push_back({Row, Column});
    }
  }
  return false;
}

void Scanner::addFixed(std::string_view Text) {
  size_t First = Text.find_first_not_of(Blanks);
  bool IsConditional = Form.HasOpenMP && Text.substr(1, 1) == "$" &&
                       contains(" \t0123456789", Text.substr(2, 1));
  bool IsComment = contains("cC*", Text.substr(0, 1)) ||
                   (Text[First] == '!' && First != ContinuationColumn);
  if ((IsComment && !IsConditional) || First >= Form.LineLength ||
      (contains("dD", Text.substr(0, 1)) && !Form.ReadsDebugLines))
    return;
  // After a tab, only a digit continues a statement.
  size_t Mark = ContinuationColumn, Code = Mark + 1;
  bool Continues = !contains(" 0", Text.substr(std::min(Mark, Text.size()), 1));
  if (size_t Tab = Text.find('\t'); Tab <= Mark) {
    Continues =
        Tab + 1 < Text.size() && Text[Tab + 1] > '0' && isDigit(Text[Tab + 1]);
    Mark = Tab;
    Code = Tab + 1 + Continues;
  } else if (Text[0] == '&') {
    Continues = true;
    Code = 1;
  }
  if (!Continues || Current == None) {
    beginStatement();
    for (size_t Column = 0; Column < std::min(Mark, Text.size()); ++Column)
      if (isDigit(Text[Column]))
        addToLabel(Text[Column], Column);
  }
  addCode(Text.substr(0, Code + Form.LineLength - 6), Code);
}

void Scanner::addFree(std::string_view Text) {
  size_t First = Text.find_first_not_of(Blanks);
  if (Form.HasOpenMP && Text.substr(First, 2) == "!$" &&
      contains(" \t&", Text.substr(First + 2, 1)))
    First = Text.find_first_not_of(Blanks, First + 2);
  if (First == None || Text[First] == '!')
    return;
  if (!AwaitsCode)
    beginStatement();
  AwaitsCode = addCode(Text, First + (AwaitsCode && Text[First] == '&'));
}

std::vector<Item> Scanner::run(const std::vector<Line> &Lines) {
  for (bool InCommand = false; Row < Lines.size(); ++Row) {
    std::string_view Text = Lines[Row].Text;
    std::optional<std::string> Command = commandOf(Text, Form);
    if (Command && !InCommand)
      addCommand(*Command);
    if (Command || InCommand)
      InCommand = !Text.empty() && Text.back() == '\\';
    else if (!trim(Text).empty() && !addDirective(Text))
      Form.IsFixedForm ? addFixed(Text) : addFree(Text);
  }
  Items.erase(std::remove_if(Items.begin(), Items.end(),
                             [](const Item &I) {
                               return I.Kind == Item::Statement &&
                                      I.Text.empty();
                             }),
              Items.end());
  return std::move(Items);
}

std::vector<Item> sluice::fortran::findItems(const std::vector<Line> &Lines,
                                             Dialect Form) {
  return Scanner(std::move(Form)).run(Lines);
}
