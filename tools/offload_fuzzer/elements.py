"""The types of array elements."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Element:
    name: str
    # The harness's enumerator: a kind and a width.
    tag: str

    @property
    def bits(self) -> int:
        return int(self.tag[1:])

    @property
    def is_real(self) -> bool:
        return self.tag[0] == "F"

    @property
    def suffix(self) -> str:
        """Of literals and of libm's names."""
        return "f" if self.tag == "F32" else ""

    @property
    def wrapping(self) -> str:
        """The type in which integer arithmetic on this one cannot overflow."""
        return "uint64_t" if self.bits == 64 else "uint32_t"

    def convert(self, value: str, source: "Element") -> str:
        """A value of another type as one of this type, for any value and with no growth."""
        if source == self:
            return value
        if source.is_real and not self.is_real:
            return f"({self.name})to_int({value})"
        if self.is_real and not source.is_real:
            return f"(({self.name}){value} * 0x1p-{source.bits}{self.suffix})"
        return f"({self.name}){value}"


FLOAT = Element("float", "F32")
DOUBLE = Element("double", "F64")
BYTE = Element("uint8_t", "U8")
INT = Element("int32_t", "I32")
WORD = Element("uint64_t", "U64")

# With how often each is chosen.
ELEMENTS: dict[Element, float] = {
    FLOAT: 10,
    DOUBLE: 6,
    BYTE: 1,
    Element("int8_t", "I8"): 0.7,
    Element("int16_t", "I16"): 1,
    Element("uint16_t", "U16"): 0.5,
    INT: 1.5,
    Element("uint32_t", "U32"): 0.7,
    Element("int64_t", "I64"): 0.7,
    WORD: 0.5,
}
