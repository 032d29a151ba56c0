#include "Geometry/Aliases.h"

using namespace sluice::rt;

void sluice::rt::addTables(std::vector<Footprint> &Tables,
                           const sluice_job &Job) {
  for (uint32_t I = 0; I != Job.NumFootprints; ++I)
    if (const Footprint &F = Job.Footprints[I];
        isTable(F) &&
        std::none_of(Tables.begin(), Tables.end(), [&](const Footprint &T) {
          return !memcmp(&T, &F, sizeof T);
        }))
      Tables.push_back(F);
}

/// Whether these cells of a buffer may share a byte with Other.
template <typename Function>
static bool cellsMeet(const sluice_buffer &Buffer, const Box &Cells,
                      Function MeetsOther) {
  if (isEmpty(Cells))
    return false;
  Footprint F = {Buffer.View, Cells, Buffer.ElementSizeInBytes};
  return !setBounds(F) || MeetsOther(F);
}

bool sluice::rt::conflict(const sluice_buffer &B, const Footprint &F) {
  return cellsMeet(B, writes(F) ? B.Reached : B.Written,
                   [&](const Footprint &Own) { return meet(Own, F); });
}

bool sluice::rt::conflict(const std::vector<Footprint> &Tables,
                          const Footprint &F) {
  return std::any_of(Tables.begin(), Tables.end(),
                     [&](const Footprint &T) { return conflict(T, F); });
}

bool sluice::rt::writesInto(const sluice_buffer &A, const sluice_buffer &B) {
  return cellsMeet(A, A.Written, [&](const Footprint &Write) {
    return cellsMeet(B, B.Reached,
                     [&](const Footprint &F) { return meet(Write, F); });
  });
}

/// Whether one of these cells may share a byte with another of Reached.
static bool meetsOtherCell(const sluice_buffer &B, const Box &Cells) {
  return cellsMeet(B, Cells, [&](const Footprint &Some) {
    return cellsMeet(B, B.Reached, [&](const Footprint &All) {
      return anyMeeting(Some, All, [](const Meeting &M) {
        return memcmp(&M.Distance, &UnitBox, sizeof UnitBox) != 0;
      });
    });
  });
}

bool sluice::rt::overlapsItself(const sluice_buffer &B) {
  return meetsOtherCell(B, B.Reached);
}

bool sluice::rt::writesOntoItself(const sluice_buffer &B) {
  return meetsOtherCell(B, B.Written);
}
