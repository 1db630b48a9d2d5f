// What the assembly for numbers and for dates shares. Each takes four values at a time.

// LANES defines a vector whose two halves are the same.
#define LANES(name, low, high) \
	DATA  name+0(SB)/8, $low   \
	DATA  name+8(SB)/8, $high  \
	DATA  name+16(SB)/8, $low  \
	DATA  name+24(SB)/8, $high \
	GLOBL name(SB), RODATA|NOPTR, $32

LANES(firstLength<>, 0, 0)
LANES(secondLength<>, 0x0808080808080808, 0x0808080808080808)
LANES(byTen<>, 0x010a010a010a010a, 0x010a010a010a010a)
LANES(byHundred<>, 0x0001006400010064, 0x0001006400010064)

// TWO loads 16 bytes each of the spans at SI+at and two further on, which
// lie that far from their From (0) or To (4).
#define TWO(at, far, x, y) \
	MOVL        at(SI), AX         \
	MOVL        (at+16)(SI), BX    \
	VMOVDQU     far(R8)(AX*1), x   \
	VINSERTI128 $1, far(R8)(BX*1), y, y

// LENGTHS puts those of the four spans at SI in Y0.
#define LENGTHS \
	VPSRLQ $32, Y0, Y1 \
	VPSUBD Y0, Y1, Y0  \
	VPSLLQ $32, Y0, Y0 \
	VPSRLQ $32, Y0, Y0
