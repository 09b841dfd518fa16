#include "textflag.h"

// func callCode(entry *byte, args *isa.Args)
TEXT ·callCode(SB), NOSPLIT|NOFRAME, $0-16
	MOVQ entry+0(FP), AX
	MOVQ args+8(FP), DI
	JMP  AX
