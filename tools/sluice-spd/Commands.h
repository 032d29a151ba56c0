// The subcommands of sluice-spd, and what they share.

#ifndef SLUICE_TOOLS_SLUICE_SPD_COMMANDS_H
#define SLUICE_TOOLS_SLUICE_SPD_COMMANDS_H

#include "sluice/SPD/Simulator.h"
#include "sluice/Target/SPD/Explore.h"
#include "llvm/Support/raw_ostream.h"

namespace sluice::spd {

/// Parses the files, and NAME.spd beside a file that calls a module NAME which
/// none of them defines.
bool loadDesign(llvm::ArrayRef<std::string> Paths, Design &Into,
                Diagnostics &Diags);

/// Inputs are PORT=FILE, PORT=FILE:COLUMN, or PORT:=NUMBER for one number
/// throughout. Length is 0 to take it from the files.
llvm::Expected<Packet> readPacket(const Netlist &Net,
                                  llvm::ArrayRef<std::string> Inputs,
                                  size_t Length);

/// Random numbers that are ordinary whether read as integers or floats.
Packet randomPacket(const Netlist &Net, size_t Length);

/// A row for each element, with the cycle in which it leaves the design.
void printOutputs(const Netlist &Net, const Packet &P, bool AsHex,
                  llvm::raw_ostream &OS);

void printGraph(const Netlist &Net, llvm::raw_ostream &OS);

/// The latency, the line buffers and the resources.
void printSummary(const Netlist &Net, const Device &On, llvm::raw_ostream &OS);

void printTable(const Exploration &Tried, const Device &On,
                llvm::raw_ostream &OS);
void printPlot(const Exploration &Tried, const Device &On,
               llvm::raw_ostream &OS);

} // namespace sluice::spd

#endif
