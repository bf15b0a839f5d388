// GCC's hooks after inlining: -mfentry calls __fentry__ before a function's prologue, and
// -minstrument-return calls __return__ after its epilogue. Arguments and results are live at those
// points, so these may change nothing but the flags. They write the records of runtime/record.hpp.

// Offsets in HookState, checked in fentry_support.cpp.
#define CURSOR %fs:0(%r11)
#define LIMIT %fs:8(%r11)
#define SEAL %fs:16(%r11)
#define LOST_EVENTS %fs:24(%r11)
#define ACTIVITY %fs:32(%r11)

// Offsets in CounterWatch, likewise.
#define WATCH_LIMIT %fs:0(%rdi)
#define WATCH_GOOD_UNTIL %fs:8(%rdi)
#define WATCH_IS_MAPPED %fs:16(%rdi)
#define WATCH_HEAD %fs:24(%rdi)
#define WATCH_MARK %fs:32(%rdi)
#define WATCH_LATEST %fs:40(%rdi)
#define WATCH_VALUES 48
#define WATCHED_LIMIT $8

// Signal handlers leave the 128 bytes below the stack pointer alone. This lies below what slow_path pushes.
#define SAVED_R11 -80(%rsp)

#define IDLE $0
#define RECORDING $1
#define LEAVE_BIT $56
// A nested function saves its static chain around the hook, which moves its frame.
#define POP_R10 $0x5a41

#define VECTOR_STATE_BYTES 2688
#define UPPER_HALVES 0x44
#define VECTOR_STATE_MASK 0x47 /* x87, SSE, AVX and the upper halves of AVX-512's argument registers */

.macro BEGIN_HOOK name
  .globl \name
  .type \name, @function
  .p2align 5
\name:
  .cfi_startproc
  endbr64
  movq %r11, SAVED_R11
  movq tracefold_hook_state@gottpoff(%rip), %r11
  cmpb IDLE, ACTIVITY
  jne .Lnot_idle
  movb RECORDING, ACTIVITY
.endm

.macro STORE_TICKS
  rdtsc
  shlq $32, %rdx
  orq %rdx, %rax
  movq %rax, 8(%rcx)
.endm

// Takes the sum of the record's words in rax.
.macro END_RECORD bytes
  movq SEAL, %rdx
  addq %rax, (%rdx)
  addq $\bytes, %rcx
  movq %rcx, CURSOR
  movb IDLE, ACTIVITY
  movq -8(%rsp), %rcx
  movq -16(%rsp), %rax
  movq -24(%rsp), %rdx
  movq SAVED_R11, %r11
  ret
.endm

// try_append_watched() of runtime/hooks/counter_watch.hpp, up to the ticks, which it leaves in rax too.
.macro BEGIN_WATCHED otherwise
  movq %rax, -16(%rsp)
  movq %rdx, -24(%rsp)
  movq %rdi, -32(%rsp)
  movq tracefold_counter_watch@gottpoff(%rip), %rdi
  cmpq WATCH_LIMIT, %rcx
  jae \otherwise
  STORE_TICKS
  cmpq WATCH_GOOD_UNTIL, %rax
  jae \otherwise
  movq WATCH_IS_MAPPED, %rdx
  cmpb $0, (%rdx)
  je \otherwise
  movq WATCH_HEAD, %rdx
  movq (%rdx), %rax
  cmpq WATCH_MARK, %rax
  jne \otherwise
  movq 8(%rcx), %rax
  movq %rax, WATCH_LATEST
.endm

// The counters follow so many bytes.
.macro END_WATCHED bytes
  .irp offset, 0, 8, 16, 24
  movq %fs:WATCH_VALUES + \offset(%rdi), %rdx
  movq %rdx, \bytes + \offset(%rcx)
  addq %rdx, %rax
  .endr
  movq -32(%rsp), %rdi
  END_RECORD (\bytes+32)
.endm

// A leave's header and frame, which it adds to the sum in rax.
.macro STORE_LEAVE
  movq (%rsp), %rdx
  btsq LEAVE_BIT, %rdx
  movq %rdx, (%rcx)
  addq %rdx, %rax
  leaq 16(%rsp), %rdx
  movq %rdx, 16(%rcx)
  addq %rdx, %rax
.endm

.macro GIVE_UP_WATCHED
  movq -16(%rsp), %rax
  movq -24(%rsp), %rdx
  movq -32(%rsp), %rdi
.endm

  .text

BEGIN_HOOK __fentry__
  movq %rcx, -8(%rsp)
  movq CURSOR, %rcx
  cmpq LIMIT, %rcx
  jae 1f
  movq %rax, -16(%rsp)
  movq %rdx, -24(%rsp)
  movq (%rsp), %rax
  movq %rax, (%rcx)
  leaq 16(%rsp), %rdx
  cmpw POP_R10, (%rax)
  jne 2f
  addq $8, %rdx
2:
  movq %rdx, 16(%rcx)
  movq -8(%rdx), %rax
  movq %rax, 24(%rcx)
  STORE_TICKS
  addq (%rcx), %rax
  addq 16(%rcx), %rax
  addq 24(%rcx), %rax
  END_RECORD 32
1:
  cmpq WATCHED_LIMIT, LIMIT
  jne 4f
  BEGIN_WATCHED 3f
  movq (%rsp), %rdx
  movq %rdx, (%rcx)
  addq %rdx, %rax
  cmpw POP_R10, (%rdx)
  leaq 16(%rsp), %rdx
  jne 2f
  addq $8, %rdx
2:
  movq %rdx, 16(%rcx)
  addq %rdx, %rax
  movq -8(%rdx), %rdx
  movq %rdx, 24(%rcx)
  addq %rdx, %rax
  END_WATCHED 32
3:
  GIVE_UP_WATCHED
4:
  movb IDLE, ACTIVITY
  movq -8(%rsp), %rcx
  movq (%rsp), %r11
  jmp slow_path
  .cfi_endproc
  .size __fentry__, . - __fentry__

BEGIN_HOOK __return__
  movq %rcx, -8(%rsp)
  movq CURSOR, %rcx
  cmpq LIMIT, %rcx
  jae 1f
  movq %rax, -16(%rsp)
  movq %rdx, -24(%rsp)
  STORE_TICKS
  STORE_LEAVE
  END_RECORD 24
1:
  cmpq WATCHED_LIMIT, LIMIT
  jne 4f
  BEGIN_WATCHED 3f
  STORE_LEAVE
  END_WATCHED 24
3:
  GIVE_UP_WATCHED
4:
  movb IDLE, ACTIVITY
  movq -8(%rsp), %rcx
  movq (%rsp), %r11
  btsq LEAVE_BIT, %r11
  jmp slow_path
.Lnot_idle:
  cmpb RECORDING, ACTIVITY
  jne 1f
  incq LOST_EVENTS
1:
  movq SAVED_R11, %r11
  ret
  .cfi_endproc
  .size __return__, . - __return__

// Saves whatever compiled code may change, and passes on the header in r11 and the frame.
  .type slow_path, @function
slow_path:
  .cfi_startproc
  pushq %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10
  pushq %\register
  .endr
  subq $(8 + VECTOR_STATE_BYTES), %rsp
  andq $-64, %rsp
  movq %r11, %rdi
  leaq 24(%rbp), %rsi
  movq 8(%rbp), %rax
  cmpw POP_R10, (%rax)
  jne 3f
  addq $8, %rsi
3:
  cmpb $0, tracefold_has_xsave(%rip)
  je 1f
  cmpb $0, tracefold_can_ask_vector_use(%rip)
  je 4f
  movl $1, %ecx
  xgetbv
  testb $UPPER_HALVES, %al
  jnz 4f

  // Ten times faster than xsave. A result on the x87 stack stays there, and leaves room enough.
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  movaps %xmm\number, 16 * \number(%rsp)
  .endr
  stmxcsr 256(%rsp)
  call tracefold_fentry_slowly
  vzeroupper
  ldmxcsr 256(%rsp)
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  movaps 16 * \number(%rsp), %xmm\number
  .endr
  jmp 2f
4:
  xorl %edx, %edx
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
  movq %rdx, \offset(%rsp)
  .endr
  movl $VECTOR_STATE_MASK, %eax
  xsave64 (%rsp)
  call tracefold_fentry_slowly
  xorl %edx, %edx
  movl $VECTOR_STATE_MASK, %eax
  xrstor64 (%rsp)
  jmp 2f
1:
  fxsave64 (%rsp)
  call tracefold_fentry_slowly
  fxrstor64 (%rsp)
2:
  leaq -64(%rbp), %rsp
  .irp register, r10, r9, r8, rdi, rsi, rdx, rcx, rax
  popq %\register
  .endr
  popq %rbp
  .cfi_def_cfa %rsp, 8
  movq SAVED_R11, %r11
  ret
  .cfi_endproc
  .size slow_path, . - slow_path

  .section .note.GNU-stack, "", @progbits
