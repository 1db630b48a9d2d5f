//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "pattern_amd64.h"

LANES(fromEnd<>, 0x090a0b0c0d0e0f10, 0x0102030405060708)
LANES(minus<>, 0x2d2d2d2d2d2d2d2d, 0x2d2d2d2d2d2d2d2d)
LANES(longest<>, 16, 16)
LANES(byTenThousand<>, 0x0001271000012710, 0x0001271000012710)
LANES(hundredMillion<>, 100000000, 100000000)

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

// SIXTEEN_DIGITS adds up the sums in Y2 and Y3, which leaves four values in Y2.
#define SIXTEEN_DIGITS \
	VPACKUSDW Y3, Y2, Y2                   \
	VPMADDWD  byTenThousand<>(SB), Y2, Y2  \
	VPSRLQ    $32, Y2, Y3                  \
	VPMULUDQ  hundredMillion<>(SB), Y2, Y2 \
	VPADDQ    Y3, Y2, Y2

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

	SIXTEEN_DIGITS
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

LANES(allZero<>, 0x3030303030303030, 0x3030303030303030)
LANES(allNine<>, 0x0909090909090909, 0x0909090909090909)
LANES(one<>, 1, 1)
LANES(mostSure<>, 999999999999999, 999999999999999)
LANES(twoTo52<>, 0x4330000000000000, 0x4330000000000000) // Its last bit is worth 1.
LANES(highPowers<>, 0x05f5e10000000001, 0)               // 1 and 10^8

DATA  lowPowers<>+0(SB)/8, $0x0000000a00000001 // from 1 to 10^7
DATA  lowPowers<>+8(SB)/8, $0x000003e800000064
DATA  lowPowers<>+16(SB)/8, $0x000186a000002710
DATA  lowPowers<>+24(SB)/8, $0x00989680000f4240
GLOBL lowPowers<>(SB), RODATA|NOPTR, $32

// SIGN_AND_MARK clears all but the digits and marks of two values in y, and marks their signs in
// sign. In at, the halves of a value's lane add up to where its mark is, counted from 1 at its end.
#define SIGN_AND_MARK(length, y, sign, at) \
	VPSHUFB  length(SB), Y0, Y6   \
	VPCMPEQB Y15, Y6, Y7          /* the first byte */ \
	VPCMPGTB Y6, Y15, Y6          /* those before it */ \
	VPCMPEQB minus<>(SB), y, sign \
	VPAND    Y7, sign, sign       \
	VPOR     sign, Y6, Y6         /* all that is before the digits */ \
	VPCMPEQB Y13, y, at           \
	VPXOR    Y14, y, y            \
	VPANDN   y, Y6, y             \
	VPANDN   at, Y6, at           \
	VPAND    Y15, at, at          \
	VPSADBW  Y12, at, at

// CLOSE_GAP takes the marks, whose places are in Y8, out of two values in y. It turns the values into
// sums of four digits each. A byte that is no digit, or a leading zero, leaves bits in faults.
#define CLOSE_GAP(which, y, faults) \
	VPSHUFB    which(SB), Y8, Y6     \
	VPCMPGTB   Y15, Y6, Y6           /* what follows the mark */ \
	VPSLLDQ    $1, y, Y7             \
	VPBLENDVB  Y6, y, Y7, y          \
	VPSHUFB    which(SB), Y9, Y6     \
	VPCMPEQB   Y15, Y6, Y6           /* the first digit, if it may not be 0 */ \
	VPCMPEQB   Y12, y, Y7            \
	VPAND      Y6, Y7, Y7            \
	VPSUBUSB   allNine<>(SB), y, faults \
	VPOR       Y7, faults, faults    \
	VPMADDUBSW byTen<>(SB), y, y     \
	VPMADDWD   byHundred<>(SB), y, y

// Digits and a power of ten that are both exact as doubles give the nearest double by one division.
//
// func doublesAVX2(t text, spans []Span, marks uint32, values []uint64, rest []int32) (left int)
TEXT ·doublesAVX2(SB), NOSPLIT, $0-96
	MOVQ         t_start+0(FP), R8
	MOVQ         spans_base+8(FP), SI
	MOVQ         spans_len+16(FP), R9
	MOVQ         values_base+40(FP), DI
	MOVQ         rest_base+64(FP), R10
	MOVL         marks+32(FP), AX
	VMOVD        AX, X13
	VPBROADCASTD X13, Y13
	VMOVDQU      fromEnd<>(SB), Y15
	VMOVDQU      allZero<>(SB), Y14
	VPXOR        Y12, Y12, Y12
	XORL         CX, CX
	XORL         DX, DX

four:
	VMOVDQU   (SI), Y0
	LENGTHS
	VPCMPGTQ  longest<>(SB), Y0, Y1
	VMOVMSKPD Y1, AX
	CMPL      AX, $15
	JE        leave
	TWO(4, -16, X2, Y2)
	TWO(12, -16, X3, Y3)
	SIGN_AND_MARK(firstLength<>, Y2, Y4, Y8)
	SIGN_AND_MARK(secondLength<>, Y3, Y5, Y9)

	// From here each value has a lane of 64 bits.
	VPACKSSWB   Y5, Y4, Y4
	VPCMPEQQ    Y12, Y4, Y4
	VPCMPEQQ    Y12, Y4, Y4       // set where negative
	VPUNPCKLQDQ Y9, Y8, Y6
	VPUNPCKHQDQ Y9, Y8, Y8
	VPADDQ      Y6, Y8, Y8        // where the mark is, or 0. Of two marks, one stays as a fault.
	VPCMPEQQ    one<>(SB), Y8, Y6 // a mark at the end
	VPOR        Y6, Y1, Y1
	VPADDQ      Y4, Y0, Y0
	VPSUBQ      Y8, Y0, Y0        // how many whole digits there are
	VPCMPGTQ    Y12, Y0, Y5
	VPANDN      Y5, Y1, Y1        // From here Y1 is set where all is well.
	VPSUBUSB    one<>(SB), Y8, Y5 // the places
	VPADDQ      Y5, Y0, Y9
	VPCMPGTQ    one<>(SB), Y0, Y6
	VPAND       Y6, Y9, Y9        // where the first of several whole digits will be
	VPCMPEQQ    Y12, Y8, Y6
	VPSRLQ      $57, Y6, Y6
	VPOR        Y6, Y8, Y8        // With no mark, every digit stays where it is.
	CLOSE_GAP(firstLength<>, Y2, Y10)
	CLOSE_GAP(secondLength<>, Y3, Y11)
	VPACKSSWB   Y11, Y10, Y10
	VPCMPEQQ    Y12, Y10, Y10
	VPAND       Y10, Y1, Y1
	SIXTEEN_DIGITS
	VPCMPGTQ    mostSure<>(SB), Y2, Y3
	VPANDN      Y1, Y3, Y1

	VPERMD    lowPowers<>(SB), Y5, Y6
	VPSRLQ    $3, Y5, Y5
	VPERMD    highPowers<>(SB), Y5, Y5
	VPMULUDQ  Y6, Y5, Y5
	VMOVDQU   twoTo52<>(SB), Y6
	VPOR      Y6, Y2, Y2
	VPOR      Y6, Y5, Y5
	VSUBPD    Y6, Y2, Y2
	VSUBPD    Y6, Y5, Y5
	VDIVPD    Y5, Y2, Y2
	VPSLLQ    $63, Y4, Y4
	VPOR      Y4, Y2, Y2
	VMOVDQU   Y2, (DI)(CX*8)
	VMOVMSKPD Y1, AX
	XORL      $15, AX
	JNZ       leave

next:
	ADDQ $32, SI
	ADDQ $4, CX
	CMPQ CX, R9
	JB   four
	MOVQ DX, left+88(FP)
	VZEROUPPER
	RET

leave:
	TZCNTL AX, BX
	ADDL   CX, BX
	MOVL   BX, (R10)(DX*4)
	INCQ   DX
	BLSRL  AX, AX
	JNZ    leave
	JMP    next
