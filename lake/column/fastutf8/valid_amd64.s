//go:build !purego

#include "textflag.h"

// SPREAD fills y with the low byte of AX.
#define SPREAD(x, y) \
	VMOVD        AX, x \
	VPBROADCASTB x, y

// func validAVX2(text []byte, faults *[3][16]byte) bool
TEXT ·validAVX2(SB), NOSPLIT, $0-33
	MOVQ           text_base+0(FP), SI
	MOVQ           text_len+8(FP), CX
	MOVQ           faults+24(FP), DX
	VBROADCASTI128 (DX), Y8
	VBROADCASTI128 16(DX), Y9
	VBROADCASTI128 32(DX), Y10
	MOVL           $0x0f, AX
	SPREAD(X11, Y11)
	MOVL           $(0xe0-0x80), AX
	SPREAD(X12, Y12)
	MOVL           $(0xf0-0x80), AX
	SPREAD(X13, Y13)
	MOVL           $0x80, AX
	SPREAD(X14, Y14)
	VPXOR          Y6, Y6, Y6 // the step before
	VPXOR          Y7, Y7, Y7 // every fault so far

step:
	VMOVDQU    (SI), Y0
	VPERM2I128 $0x21, Y0, Y6, Y1
	VPALIGNR   $15, Y1, Y0, Y2   // the bytes one, two and three before
	VPALIGNR   $14, Y1, Y0, Y3
	VPALIGNR   $13, Y1, Y0, Y4
	VMOVDQA    Y0, Y6

	VPSRLW  $4, Y2, Y1
	VPAND   Y11, Y1, Y1
	VPSHUFB Y1, Y8, Y1
	VPAND   Y11, Y2, Y2
	VPSHUFB Y2, Y9, Y2
	VPSRLW  $4, Y0, Y0
	VPAND   Y11, Y0, Y0
	VPSHUFB Y0, Y10, Y0
	VPAND   Y1, Y2, Y1
	VPAND   Y1, Y0, Y0

	// Two continuations must come exactly where a longer character asks for them.
	VPSUBUSB Y12, Y3, Y3
	VPSUBUSB Y13, Y4, Y4
	VPOR     Y3, Y4, Y3
	VPAND    Y14, Y3, Y3
	VPXOR    Y3, Y0, Y0
	VPOR     Y0, Y7, Y7

	ADDQ $32, SI
	SUBQ $32, CX
	JNZ  step

	VPTEST Y7, Y7
	SETEQ  ret+32(FP)
	VZEROUPPER
	RET
