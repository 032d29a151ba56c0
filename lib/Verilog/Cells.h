// The signals of a netlist, and the operator of each cell. Every signal has its
// cell's full width, but registers and delays store only the bits that are
// kept.

#ifndef SLUICE_LIB_VERILOG_CELLS_H
#define SLUICE_LIB_VERILOG_CELLS_H

#include "sluice/SPD/Timing.h"
#include <sstream>

namespace sluice::verilog {

class CellPrinter {
protected:
  using CellId = spd::CellId;
  using string = std::string;
  using Parameters = std::initializer_list<uint64_t>;

  explicit CellPrinter(const spd::Netlist &Net);

  /// A number to compare with head or tail.
  string count(int64_t Value) const;
  string nameOf(CellId Id, int64_t Delay = 0) const;
  string valueAt(CellId Id, int64_t WantedAt) const {
    return nameOf(Id, Times.delayOf(Id, WantedAt));
  }
  /// Whether cfg_addr is in this port.
  static string selects(unsigned Port);

  /// What drives the signal of a register or a delay, and the bits of another
  /// signal that go into it.
  string storeOf(CellId Id, int64_t Delay = 0) const;
  string keptOf(CellId Id, const string &Signal) const;
  /// Kind is reg or wire.
  void declareStore(CellId Id, int64_t Delay, const char *Kind);
  void declareCell(CellId Id);

  void assign(const string &Name, const string &Value);
  void clock(const string &Enable, const string &Name, const string &Value);
  /// For a value of which some bits may go unread.
  void excuse(const string &Owner, const string &Value);
  void instance(const char *Module, Parameters Values, const string &Name,
                const string &Ports);
  void printCell(CellId Id);

  const spd::Netlist &Net;
  spd::Timing Times;
  unsigned CountWidth;
  std::ostringstream OS;

private:
  using Operands = std::array<string, 3>;

  bool isRegister(CellId Id) const;
  string enableOf(CellId Id) const { return Times.Settles[Id] ? "1'b1" : "ce"; }
  string through(const char *Module, Parameters Values, unsigned Width,
                 const string &Name, const string &Ports);
  string comparison(CellId Id, uint64_t TrueIf, const string &A,
                    const string &B);
  string nextOf(CellId Id, const Operands &X);
  string wiringOf(CellId Id, const Operands &X);
  void printRegister(CellId Id, const string &Value);
  void printDivision(CellId Id, const Operands &X);
  void printProduct(CellId Id, const Operands &X);
  void printOperator(CellId Id, const Operands &X);
};

} // namespace sluice::verilog

#endif
