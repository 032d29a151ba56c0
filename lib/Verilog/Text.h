// Small pieces of Verilog.

#ifndef SLUICE_LIB_VERILOG_TEXT_H
#define SLUICE_LIB_VERILOG_TEXT_H

#include <cstdint>
#include <sstream>

namespace sluice::verilog {

inline unsigned bitsFor(uint64_t Max) {
  unsigned Bits = 1;
  while (Max >> Bits)
    ++Bits;
  return Bits;
}

inline std::string range(unsigned Width, unsigned From = 0) {
  return "[" + std::to_string(From + Width - 1) + ":" + std::to_string(From) +
         "]";
}

inline std::string hexadecimal(uint64_t Value) {
  std::ostringstream Text;
  Text.imbue(std::locale::classic());
  Text << std::hex << Value;
  return Text.str();
}

inline std::string literal(unsigned Width, uint64_t Value) {
  return std::to_string(Width) + "'h" + hexadecimal(Value);
}

} // namespace sluice::verilog

#endif
