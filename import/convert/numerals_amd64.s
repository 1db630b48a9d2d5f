//go:build !purego

#include "textflag.h"

// SPREAD fills y with a 32-bit pattern.
#define SPREAD(pattern, x, y) \
	MOVL         pattern, AX \
	VMOVD        AX, x       \
	VPBROADCASTD x, y

// BELOW counts, in R13, a check that value is below limit.
#define BELOW(value, limit) \
	CMPL value, limit \
	ADCL $0, R13

// Each value is read as the 32 bytes that end with it, without a branch.
//
// func plainNumeralsAVX2(t text, spans []Span, marks uint32, keep *[65]byte, out []numeral)
TEXT ·plainNumeralsAVX2(SB), NOSPLIT, $0-72
	MOVQ  t_start+0(FP), R8
	MOVQ  spans_base+8(FP), SI
	MOVQ  spans_len+16(FP), R15
	LEAQ  (SI)(R15*8), R15
	MOVQ  keep+40(FP), R14
	MOVQ  out_base+48(FP), DI
	MOVL  marks+32(FP), BX
	SPREAD(BX, X8, Y8)
	SPREAD($0x30303030, X9, Y9)
	SPREAD($0x76767676, X10, Y10)
	SPREAD($0x010a010a, X11, Y11)
	SPREAD($0x00010064, X12, Y12)
	SPREAD($0x00012710, X13, Y13)

value:
	MOVL    (SI), AX
	MOVL    4(SI), BX
	XORL    DX, DX
	CMPB    (R8)(AX*1), $'-'
	SETEQ   DX               // negative
	ADDL    DX, AX
	MOVL    BX, CX
	SUBL    AX, CX           // the length, less the sign
	MOVL    $32, R9
	CMPL    CX, R9
	CMOVLHI R9, CX

	// Digits before the mark come from one byte earlier, which closes its gap.
	VPXOR     -32(R8)(BX*1), Y9, Y0
	VPXOR     -33(R8)(BX*1), Y9, Y1
	VPAND     1(R14)(CX*1), Y0, Y0
	VPAND     (R14)(CX*1), Y1, Y1
	VPCMPEQB  Y8, Y0, Y2
	VPADDUSB  Y10, Y0, Y3
	VPMOVMSKB Y2, R10            // the mark
	VPMOVMSKB Y3, R11            // all that is not a digit
	LZCNTL    R10, R12           // the places, or 32
	VMOVDQU   1(R14)(R12*1), Y2
	VPBLENDVB Y2, Y0, Y1, Y0

	// Add up twos, fours and eights of digits.
	VPMADDUBSW   Y11, Y0, Y0
	VPMADDWD     Y12, Y0, Y0
	VPACKUSDW    Y0, Y0, Y0
	VPMADDWD     Y13, Y0, Y0
	VEXTRACTI128 $1, Y0, X1

	// R11 collects faults: other bytes, a second mark, or a mark at the end.
	XORL  R10, R11
	BLSRL R10, R9
	ORL   R9, R11
	BTL   $31, R10
	SBBL  R9, R9
	ORL   R9, R11
	ANDL  $31, R12
	XORL  R13, R13
	BELOW(CX, $32)
	BELOW(R12, $25)
	SUBL  R12, CX
	CMPL  R10, $1
	ADCL  $-2, CX  // the whole digits, less one
	BELOW(CX, $19)
	CMPB  (R8)(AX*1), $'0'
	CMOVLNE R11, CX
	ORL   CX, R11  // a leading zero

	VMOVQ  X0, AX
	VMOVQ  X1, BX
	ORL    AX, R11
	SHRQ   $32, AX
	BELOW(AX, $1000)
	MOVL   BX, CX
	SHRQ   $32, BX
	IMUL3Q $100000000, AX, AX
	ADDQ   CX, AX
	IMUL3Q $100000000, AX, AX
	ADDQ   BX, AX

	XORL  $4, R13
	ORL   R13, R11
	SETNE 13(DI)
	MOVQ  AX, (DI)
	MOVL  R12, 8(DI)
	MOVB  DX, 12(DI)

	ADDQ $8, SI
	ADDQ $16, DI
	CMPQ SI, R15
	JB   value
	VZEROUPPER
	RET
