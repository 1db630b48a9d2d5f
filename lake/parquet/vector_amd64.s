//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// WIDEN keeps, lane by lane, the least of low in Y1 and the greatest of high in Y2.
#define WIDEN32(low, high) \
	VPMINSD low, Y1, Y1 \
	VPMAXSD high, Y2, Y2

#define WIDEN64(low, high) \
	VPCMPGTQ  low, Y1, Y5     \
	VPCMPGTQ  Y2, high, Y6    \
	VBLENDVPD Y5, low, Y1, Y1 \
	VBLENDVPD Y6, high, Y2, Y2

// RANK puts the ranks of the values at SI+CX in Y0. Y7 is 0, Y8 is flip and Y9 is negative.
#define RANK(greater) \
	VMOVDQU (SI)(CX*1), Y0 \
	greater Y0, Y7, Y3     \
	VPAND   Y9, Y3, Y3     \
	VPXOR   Y8, Y0, Y0     \
	VPXOR   Y3, Y0, Y0

#define RANK32 RANK(VPCMPGTD)
#define RANK64 RANK(VPCMPGTQ)

// STEP puts the steps from the values at SI+CX in Y0, and at DI+CX.
#define STEP(size, minus) \
	VMOVDQU size(SI)(CX*1), Y0 \
	minus   (SI)(CX*1), Y0, Y0 \
	VMOVDQU Y0, (DI)(CX*1)

#define STEP32 STEP(4, VPSUBD)
#define STEP64 STEP(8, VPSUBQ)

// EACH loads the vectors of DX bytes and widens by them. It starts with the last, which may overlap another.
#define EACH(load, widen) \
	SUBQ    $32, DX \
	MOVQ    DX, CX  \
	load            \
	VMOVDQA Y0, Y1  \
	VMOVDQA Y0, Y2  \
	XORL    CX, CX  \
next:               \
	load            \
	widen(Y0, Y0)   \
	ADDQ    $32, CX \
	CMPQ    CX, DX  \
	JB      next

// FOLD brings the extent of all lanes into the lowest 64 bits.
#define FOLD(widen) \
	VPERMQ  $0x4e, Y1, Y3 \
	VPERMQ  $0x4e, Y2, Y4 \
	widen(Y3, Y4)         \
	VPSHUFD $0x4e, Y1, Y3 \
	VPSHUFD $0x4e, Y2, Y4 \
	widen(Y3, Y4)

// func extent32(values []byte, flip, negative int64) (low, high int64)
TEXT ·extent32(SB), NOSPLIT, $0-56
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), DX
	VMOVQ flip+24(FP), X8
	VMOVQ negative+32(FP), X9
	VPBROADCASTD X8, Y8
	VPBROADCASTD X9, Y9
	VPXOR Y7, Y7, Y7
	EACH(RANK32, WIDEN32)
	FOLD(WIDEN32)
	VPSRLQ $32, Y1, Y3
	VPSRLQ $32, Y2, Y4
	WIDEN32(Y3, Y4)
	VMOVQ X1, low+40(FP)
	VMOVQ X2, high+48(FP)
	VZEROUPPER
	RET

// func extent64(values []byte, flip, negative int64) (low, high int64)
TEXT ·extent64(SB), NOSPLIT, $0-56
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), DX
	VMOVQ flip+24(FP), X8
	VMOVQ negative+32(FP), X9
	VPBROADCASTQ X8, Y8
	VPBROADCASTQ X9, Y9
	VPXOR Y7, Y7, Y7
	EACH(RANK64, WIDEN64)
	FOLD(WIDEN64)
	VMOVQ X1, low+40(FP)
	VMOVQ X2, high+48(FP)
	VZEROUPPER
	RET

// func subtract32(deltas, values []byte) (low, high int64)
TEXT ·subtract32(SB), NOSPLIT, $0-64
	MOVQ deltas_base+0(FP), DI
	MOVQ deltas_len+8(FP), DX
	MOVQ values_base+24(FP), SI
	EACH(STEP32, WIDEN32)
	FOLD(WIDEN32)
	VPSRLQ $32, Y1, Y3
	VPSRLQ $32, Y2, Y4
	WIDEN32(Y3, Y4)
	VMOVQ X1, low+48(FP)
	VMOVQ X2, high+56(FP)
	VZEROUPPER
	RET

// func subtract64(deltas, values []byte) (low, high int64)
TEXT ·subtract64(SB), NOSPLIT, $0-64
	MOVQ deltas_base+0(FP), DI
	MOVQ deltas_len+8(FP), DX
	MOVQ values_base+24(FP), SI
	EACH(STEP64, WIDEN64)
	FOLD(WIDEN64)
	VMOVQ X1, low+48(FP)
	VMOVQ X2, high+56(FP)
	VZEROUPPER
	RET

// func codeWordsBMI(out, block []byte, seen *seenWords, codes *[32]doubleCode) int
TEXT ·codeWordsBMI(SB), NOSPLIT, $0-72
	MOVQ out_base+0(FP), DI
	MOVQ block_base+24(FP), SI
	MOVQ block_len+32(FP), R10
	SUBQ $8, R10
	MOVQ seen+48(FP), R8
	MOVQ codes+56(FP), R9
	LEAQ (16*doubleCode__size)(R9), R12 // the codes of far copies
	MOVQ $0xb97f4a7c15000000, R11       // goldenRatio<<24
	MOVL $const_firstWord, AX

word:
	MOVQ    (SI)(AX*1), DX
	MOVQ    DX, CX
	IMULQ   R11, CX
	SHRQ    $(64-const_seenBits), CX
	MOVWLZX (R8)(CX*2), BX
	MOVW    AX, (R8)(CX*2)
	MOVQ    (SI)(BX*1), CX
	XORQ    DX, CX
	TZCNTQ  CX, CX
	ANDL    $-8, CX                   // the bits of the matching bytes
	MOVL    AX, R13
	SUBL    BX, R13                   // the distance
	MOVQ    R9, BX
	CMPL    R13, $const_nearCopy
	CMOVQCC R12, BX
	RORXL   $3, R13, R15
	ANDL    $0xe0, R15
	SHLL    $8, R13
	ORL     R15, R13
	ANDL    doubleCode_offsetMask(BX)(CX*2), R13
	ORL     doubleCode_tags(BX)(CX*2), R13
	MOVL    R13, (DI)
	MOVL    doubleCode_copiedBits(BX)(CX*2), R13
	SHRXQ   R13, DX, DX
	MOVWLZX doubleCode_tagBytes(BX)(CX*2), R13
	MOVQ    DX, (DI)(R13*1)
	MOVWLZX doubleCode_size(BX)(CX*2), R13
	ADDQ    R13, DI
	ADDQ    $8, AX
	CMPQ    AX, R10
	JBE     word

	SUBQ out_base+0(FP), DI
	MOVQ DI, ret+64(FP)
	RET
