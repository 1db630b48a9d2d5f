//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "pattern_amd64.h"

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

// DAYS puts in X2 the days of the dates that start the four spans at SI, by the calendar at DX.
// It jumps to done if one is no date, or if Y1 has bits.
#define DAYS \
	TWO(0, 0, X2, Y2)                     \
	TWO(8, 0, X3, Y3)                     \
	DATE(Y2)                              \
	DATE(Y3)                              \
	VPUNPCKLQDQ Y3, Y2, Y2                \
	VPMADDUBSW  byTen<>(SB), Y2, Y2       /* century, year, month and day */ \
	VPAND       pastYear<>(SB), Y2, Y4    \
	VPOR        Y4, Y1, Y1                \
	VPMADDWD    dateWeights<>(SB), Y2, Y3 \
	VPSRLQ      $32, Y3, Y4               \
	VPSLLQ      $32, Y3, Y3               \
	VPSRLQ      $32, Y3, Y3               \
	VPADDQ      Y4, Y3, Y3                \
	VPSUBQ      firstMonth<>(SB), Y3, Y3  /* places in the calendar */ \
	VPAND       monthRange<>(SB), Y3, Y4  \
	VPOR        Y4, Y1, Y1                \
	VPTEST      Y1, Y1                    \
	JNZ         done                      \
	/* Each load brings the start of a month, and that of the next. */ \
	VEXTRACTI128 $1, Y3, X4               \
	VMOVQ        X3, AX                   \
	VPEXTRQ      $1, X3, BX               \
	VMOVQ        X4, R10                  \
	VPEXTRQ      $1, X4, R11              \
	VMOVQ        (DX)(AX*4), X3           \
	VPINSRQ      $1, (DX)(BX*4), X3, X3   \
	VMOVQ        (DX)(R10*4), X4          \
	VPINSRQ      $1, (DX)(R11*4), X4, X4  \
	VSHUFPS      $0xdd, X4, X3, X5        /* next months */ \
	VSHUFPS      $0x88, X4, X3, X3        /* these */ \
	VPSRLQ       $48, Y2, Y2              \
	VPSHUFD      $0x08, Y2, Y2            \
	VPERMQ       $0x08, Y2, Y2            \
	VPADDD       X3, X2, X2               /* the days after the dates */ \
	VPCMPGTD     X3, X2, X3               \
	VPCMPGTD     X5, X2, X5               \
	VPANDN       X3, X5, X3               \
	VMOVMSKPS    X3, AX                   \
	CMPL         AX, $15                  \
	JNE          done                     \
	VPADDD       X3, X2, X2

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
	DAYS
	VMOVDQU X2, (DI)(CX*4)

	ADDQ $32, SI
	ADDQ $4, CX
	CMPQ CX, R9
	JB   four

done:
	MOVQ CX, ret+64(FP)
	VZEROUPPER
	RET

// A clock is the 16 bytes that follow a date, such as " 09:00:00.250000".
LANES(clockZero<>, 0x303a30303a303020, 0x3030303030302e30)
LANES(clockT<>, 0x0000000000000074, 0x0000000000000000) // what T leaves in the place of the space
LANES(clockMost<>, 0x0500090500090200, 0x0909090909090009)
LANES(clockPlaces<>, 0x11100f0e0d0c0b0a, 0x1918171615141312)
LANES(clockOrder<>, 0x0807808005040201, 0x0f0e0d0c0b0a8080)
LANES(clockWeights<>, 0x000100000001003c, 0x0001006400010000)
LANES(clockSums<>, 0x000127100001003c, 0x000127100001003c)
LANES(shortestClock<>, 19, 19)
LANES(bareMark<>, 20, 20)
LANES(longestClock<>, 26, 26)
LANES(lastSecond<>, 86399, 86399)
LANES(million<>, 1000000, 1000000)
LANES(dayHigh<>, 10546875, 10546875) // microseconds in a day, over 2^13

// CLOCK turns two clocks in y into their minutes, their seconds, and the first two and last
// four of their places. Other bytes leave bits in Y1.
#define CLOCK(length, y) \
	VPSHUFB    length(SB), Y0, Y4        \
	VPCMPGTB   clockPlaces<>(SB), Y4, Y4 /* the bytes of the value */ \
	VPXOR      clockZero<>(SB), y, y     \
	VPAND      Y4, y, y                  \
	VPCMPEQB   clockT<>(SB), y, Y4       \
	VPANDN     y, Y4, y                  \
	VPSUBUSB   clockMost<>(SB), y, Y4    \
	VPOR       Y4, Y1, Y1                \
	VPSHUFB    clockOrder<>(SB), y, y    \
	VPMADDUBSW byTen<>(SB), y, y         \
	VPMADDWD   clockWeights<>(SB), y, y

// func timestampsAVX2(t text, spans []Span, values []int64, c *calendar) int
TEXT ·timestampsAVX2(SB), NOSPLIT, $0-72
	MOVQ    t_start+0(FP), R8
	MOVQ    spans_base+8(FP), SI
	MOVQ    spans_len+16(FP), R9
	ANDQ    $-4, R9
	MOVQ    values_base+32(FP), DI
	MOVQ    c+56(FP), DX
	VMOVDQU shortestClock<>(SB), Y15
	XORL    CX, CX

four:
	VMOVDQU  (SI), Y0
	LENGTHS
	VPCMPGTQ Y0, Y15, Y1
	VPCMPGTQ longestClock<>(SB), Y0, Y2
	VPCMPEQQ bareMark<>(SB), Y0, Y3
	VPOR     Y2, Y1, Y1
	VPOR     Y3, Y1, Y1
	TWO(0, 10, X6, Y6)
	TWO(8, 10, X7, Y7)
	CLOCK(firstLength<>, Y6)
	CLOCK(secondLength<>, Y7)

	VPACKUSDW Y7, Y6, Y6
	VPMADDWD  clockSums<>(SB), Y6, Y6
	VPSRLQ    $32, Y6, Y7             // microseconds
	VPSLLQ    $32, Y6, Y6
	VPSRLQ    $32, Y6, Y6             // seconds
	VPCMPGTQ  lastSecond<>(SB), Y6, Y2
	VPOR      Y2, Y1, Y1
	DAYS
	VPMOVSXDQ X2, Y2
	VPMULDQ   dayHigh<>(SB), Y2, Y2
	VPSLLQ    $13, Y2, Y2
	VPMULUDQ  million<>(SB), Y6, Y6
	VPADDQ    Y7, Y6, Y6
	VPADDQ    Y6, Y2, Y2
	VMOVDQU   Y2, (DI)(CX*8)

	ADDQ $32, SI
	ADDQ $4, CX
	CMPQ CX, R9
	JB   four

done:
	MOVQ CX, ret+64(FP)
	VZEROUPPER
	RET
