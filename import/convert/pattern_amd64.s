//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// LANES defines a vector whose two halves are the same.
#define LANES(name, low, high) \
	DATA  name+0(SB)/8, $low   \
	DATA  name+8(SB)/8, $high  \
	DATA  name+16(SB)/8, $low  \
	DATA  name+24(SB)/8, $high \
	GLOBL name(SB), RODATA|NOPTR, $32

LANES(fromEnd<>, 0x090a0b0c0d0e0f10, 0x0102030405060708)
LANES(firstLength<>, 0, 0)
LANES(secondLength<>, 0x0808080808080808, 0x0808080808080808)
LANES(minus<>, 0x2d2d2d2d2d2d2d2d, 0x2d2d2d2d2d2d2d2d)
LANES(longest<>, 16, 16)
LANES(byTen<>, 0x010a010a010a010a, 0x010a010a010a010a)
LANES(byHundred<>, 0x0001006400010064, 0x0001006400010064)
LANES(byTenThousand<>, 0x0001271000012710, 0x0001271000012710)
LANES(hundredMillion<>, 100000000, 100000000)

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

// DIGITS turns two values in y into sums of four digits each, and marks their
// signs in sign. Bytes that do not fit the pattern leave bits in Y1.
#define DIGITS(length, y, sign) \
	VPSHUFB    length(SB), Y0, Y6      \
	VPCMPEQB   Y15, Y6, Y7             /* the first byte */ \
	VPCMPGTB   Y6, Y15, Y6             /* those before it */ \
	VPCMPEQB   minus<>(SB), y, sign    \
	VPAND      Y7, sign, sign          \
	VPOR       sign, Y6, Y6            /* all that is before the digits */ \
	VPSLLDQ    $1, sign, Y8            \
	VPXOR      sign, Y7, Y7            \
	VPOR       Y8, Y7, Y7              /* the first digit */ \
	VPCMPEQB   Y14, y, Y8              \
	VPAND      Y8, Y7, Y7              /* a leading zero */ \
	VPBLENDVB  Y12, Y6, Y7, Y7         /* or no units */ \
	VPOR       Y7, Y1, Y1              \
	VPXOR      Y14, y, y               \
	VPANDN     y, Y6, y                \
	VPSUBUSB   Y13, y, Y7              \
	VPOR       Y7, Y1, Y1              \
	VPSHUFB    Y11, y, y               \
	VPMADDUBSW byTen<>(SB), y, y       \
	VPMADDWD   byHundred<>(SB), y, y

// func numbersAVX2(t text, spans []Span, slots []byte, p *pattern) int
TEXT ·numbersAVX2(SB), NOSPLIT, $0-72
	MOVQ           t_start+0(FP), R8
	MOVQ           spans_base+8(FP), SI
	MOVQ           spans_len+16(FP), R9
	ANDQ           $-4, R9
	MOVQ           slots_base+32(FP), DI
	MOVQ           p+56(FP), DX
	VMOVDQU        fromEnd<>(SB), Y15
	VBROADCASTI128 pattern_zero(DX), Y14
	VBROADCASTI128 pattern_most(DX), Y13
	VBROADCASTI128 pattern_units(DX), Y12
	VBROADCASTI128 pattern_order(DX), Y11
	VPBROADCASTQ   pattern_limits(DX), Y10
	VPBROADCASTQ   (pattern_limits+8)(DX), Y9
	MOVQ           pattern_width(DX), DX
	XORL           CX, CX

four:
	VMOVDQU  (SI), Y0
	LENGTHS
	VPCMPGTQ longest<>(SB), Y0, Y1
	TWO(4, -16, X2, Y2)
	TWO(12, -16, X3, Y3)
	DIGITS(firstLength<>, Y2, Y4)
	DIGITS(secondLength<>, Y3, Y5)

	VPACKUSDW Y3, Y2, Y2
	VPMADDWD  byTenThousand<>(SB), Y2, Y2
	VPSRLQ    $32, Y2, Y3
	VPMULUDQ  hundredMillion<>(SB), Y2, Y2
	VPADDQ    Y3, Y2, Y2                   // the four values, without their signs
	VPACKSSWB Y5, Y4, Y4
	VPXOR     Y5, Y5, Y5
	VPCMPEQQ  Y5, Y4, Y4
	VPCMPEQQ  Y5, Y4, Y4                   // set where negative
	VPBLENDVB Y4, Y9, Y10, Y3
	VPCMPGTQ  Y3, Y2, Y3
	VPOR      Y3, Y1, Y1
	VPTEST    Y1, Y1
	JNZ       done
	VPXOR     Y4, Y2, Y2
	VPSUBQ    Y4, Y2, Y2

	CMPQ    DX, $8
	JA      wide
	JB      narrow
	VMOVDQU Y2, (DI)
	JMP     next

wide:
	VPERMQ      $0xd8, Y2, Y2
	VPCMPGTQ    Y2, Y5, Y4
	VPUNPCKLQDQ Y4, Y2, Y3
	VPUNPCKHQDQ Y4, Y2, Y2
	VMOVDQU     Y3, (DI)
	VMOVDQU     Y2, 32(DI)
	JMP         next

narrow:
	VPSHUFD $0x08, Y2, Y2
	VPERMQ  $0x08, Y2, Y2
	VMOVDQU X2, (DI)

next:
	LEAQ (DI)(DX*4), DI
	ADDQ $32, SI
	ADDQ $4, CX
	CMPQ CX, R9
	JB   four

done:
	MOVQ CX, ret+64(FP)
	VZEROUPPER
	RET

LANES(dateZero<>, 0x2d30302d30303030, 0x3030)
LANES(dateMost<>, 0x0009010009090909, 0xffffffffffff0909)
LANES(dateOrder<>, 0x0908060503020100, 0x0908060503020100)
LANES(dateLength<>, 10, 10)
LANES(dateWeights<>, 0x0000000100100640, 0x0000000100100640) // of the century, the year and the month
LANES(firstMonth<>, (const_firstYear*16), (const_firstYear*16))
LANES(monthRange<>, (-const_years*16), (-const_years*16))
LANES(pastYear<>, 0x000000f000000000, 0x000000f000000000)

// DATE turns two dates in y into their eight digits. Other bytes leave bits in Y1.
#define DATE(y) \
	VPXOR    dateZero<>(SB), y, y  \
	VPSUBUSB dateMost<>(SB), y, Y4 \
	VPOR     Y4, Y1, Y1            \
	VPSHUFB  dateOrder<>(SB), y, y

// func datesAVX2(t text, spans []Span, values []int32, c *calendar) int
TEXT ·datesAVX2(SB), NOSPLIT, $0-72
	MOVQ t_start+0(FP), R8
	MOVQ spans_base+8(FP), SI
	MOVQ spans_len+16(FP), R9
	ANDQ $-4, R9
	MOVQ values_base+32(FP), DI
	MOVQ c+56(FP), DX
	XORL CX, CX

four:
	VMOVDQU (SI), Y0
	LENGTHS
	VPXOR   dateLength<>(SB), Y0, Y1
	TWO(0, 0, X2, Y2)
	TWO(8, 0, X3, Y3)
	DATE(Y2)
	DATE(Y3)

	VPUNPCKLQDQ Y3, Y2, Y2
	VPMADDUBSW  byTen<>(SB), Y2, Y2       // century, year, month and day
	VPAND       pastYear<>(SB), Y2, Y4
	VPOR        Y4, Y1, Y1
	VPMADDWD    dateWeights<>(SB), Y2, Y3
	VPSRLQ      $32, Y3, Y4
	VPSLLQ      $32, Y3, Y3
	VPSRLQ      $32, Y3, Y3
	VPADDQ      Y4, Y3, Y3
	VPSUBQ      firstMonth<>(SB), Y3, Y3  // places in the calendar
	VPAND       monthRange<>(SB), Y3, Y4
	VPOR        Y4, Y1, Y1
	VPTEST      Y1, Y1
	JNZ         done

	// Each load brings the start of a month, and that of the next.
	VEXTRACTI128 $1, Y3, X4
	VMOVQ        X3, AX
	VPEXTRQ      $1, X3, BX
	VMOVQ        X4, R10
	VPEXTRQ      $1, X4, R11
	VMOVQ        (DX)(AX*4), X3
	VPINSRQ      $1, (DX)(BX*4), X3, X3
	VMOVQ        (DX)(R10*4), X4
	VPINSRQ      $1, (DX)(R11*4), X4, X4
	VSHUFPS      $0xdd, X4, X3, X5        // next months
	VSHUFPS      $0x88, X4, X3, X3        // these
	VPSRLQ       $48, Y2, Y2
	VPSHUFD      $0x08, Y2, Y2
	VPERMQ       $0x08, Y2, Y2
	VPADDD       X3, X2, X2               // the days after the dates
	VPCMPGTD     X3, X2, X3
	VPCMPGTD     X5, X2, X5
	VPANDN       X3, X5, X3
	VMOVMSKPS    X3, AX
	CMPL         AX, $15
	JNE          done
	VPADDD       X3, X2, X2
	VMOVDQU      X2, (DI)(CX*4)

	ADDQ $32, SI
	ADDQ $4, CX
	CMPQ CX, R9
	JB   four

done:
	MOVQ CX, ret+64(FP)
	VZEROUPPER
	RET
