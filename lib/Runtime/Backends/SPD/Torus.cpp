#include "Torus.h"
#include <algorithm>

using namespace sluice::spd;

bool Torus::addPeriods(const Point &Shift) {
  for (unsigned D = 0; D < NumDims; ++D) {
    if (!Period[D])
      Period[D] = std::abs(Shift[D]);
    if (Shift[D] && std::abs(Shift[D]) != Period[D])
      return false;
  }
  return true;
}

int64_t Torus::phaseOf(unsigned Dim, int64_t At, int64_t From) const {
  int64_t Rest = Period[Dim] ? (At - From) % Period[Dim] : 0;
  return Rest < 0 ? Rest + Period[Dim] : Rest;
}

std::vector<Torus::Image> Torus::imagesIn(const Box &Cells) const {
  std::vector<Image> Images = {{Cells}};
  for (unsigned D = 0; D < NumDims; ++D) {
    if (!Period[D])
      continue;
    std::vector<Image> Finer;
    for (Image I : Images)
      for (int64_t At = Cells.Lo[D]; At < Cells.Hi[D];
           At = I.Real.Hi[D] + I.Shift[D]) {
        I.Real.Lo[D] = Origin[D] + phaseOf(D, At, Origin[D]);
        I.Shift[D] = At - I.Real.Lo[D];
        I.Real.Hi[D] =
            std::min(Cells.Hi[D] - I.Shift[D], Origin[D] + Period[D]);
        Finer.push_back(I);
      }
    Images = std::move(Finer);
  }
  return Images;
}

Box Torus::mixed(const Box &Round, Box Flat) const {
  for (unsigned D = 0; D < NumDims; ++D)
    if (Period[D]) {
      Flat.Lo[D] = Round.Lo[D];
      Flat.Hi[D] = Round.Hi[D];
    }
  return Flat;
}
