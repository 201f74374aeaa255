/* The loads as PTX, which the driver compiles for any GPU from the TX1 on, so that building
 * joulekit needs no CUDA toolkit. Each kernel is (memory, nanoseconds): it loops until the GPU's
 * own clock has moved on by that much, and then stores a result so that the work cannot be left
 * out. */
#pragma once

#define JK_CUDA_MEMORY_BYTES (128 << 20)

// clang-format off
#define JK_TWICE(text) text text

#define JK_KERNEL(name, body)                                            \
    ".visible .entry " name "(.param .u64 memory, .param .u64 length)\n" \
    "{\n"                                                                \
    "  .reg .pred %again;\n"                                             \
    "  .reg .f32 %a, %b, %c, %d;\n"                                      \
    "  .reg .u32 %thread, %block, %width, %at, %stride;\n"               \
    "  .reg .u64 %base, %address, %now, %end;\n"                         \
    "  ld.param.u64 %base, [memory];\n"                                  \
    "  ld.param.u64 %end, [length];\n"                                   \
    "  cvta.to.global.u64 %base, %base;\n"                               \
    "  mov.u64 %now, %globaltimer;\n"                                    \
    "  add.u64 %end, %end, %now;\n"                                      \
    "  mov.u32 %thread, %tid.x;\n"                                       \
    "  mov.u32 %block, %ctaid.x;\n"                                      \
    "  mov.u32 %width, %ntid.x;\n"                                       \
    "  mov.u32 %stride, %nctaid.x;\n"                                    \
    "  mad.lo.u32 %at, %block, %width, %thread;\n"                       \
    "  mul.lo.u32 %stride, %stride, %width;\n"                           \
    "  cvt.rn.f32.u32 %a, %thread;\n"                                    \
    "  add.f32 %b, %a, 0.25;\n"                                          \
    "  add.f32 %c, %a, 0.5;\n"                                           \
    "  add.f32 %d, %a, 0.75;\n"                                          \
    "LOOP:\n"                                                            \
    body                                                                 \
    "  mov.u64 %now, %globaltimer;\n"                                    \
    "  setp.lt.u64 %again, %now, %end;\n"                                \
    "  @%again bra LOOP;\n"                                              \
    JK_NEXT_ADDRESS                                                      \
    "  st.global.v4.f32 [%address], {%a, %b, %c, %d};\n"                 \
    "  ret;\n"                                                           \
    "}\n"

/* The memory holds 2^23 vectors of 16 bytes. */
#define JK_NEXT_ADDRESS                             \
    "  add.u32 %at, %at, %stride;\n"                \
    "  and.b32 %at, %at, 0x7fffff;\n"               \
    "  mad.wide.u32 %address, %at, 16, %base;\n"

#define JK_MUL_STEP                          \
    "  fma.rn.f32 %a, %a, -0.9999, 0.37;\n"  \
    "  fma.rn.f32 %b, %b, -0.9999, 0.37;\n"  \
    "  fma.rn.f32 %c, %c, -0.9999, 0.37;\n"  \
    "  fma.rn.f32 %d, %d, -0.9999, 0.37;\n"

#define JK_SIN_STEP                  \
    "  sin.approx.f32 %a, %a;\n"     \
    "  cos.approx.f32 %b, %b;\n"     \
    "  sin.approx.f32 %c, %c;\n"     \
    "  cos.approx.f32 %d, %d;\n"

#define JK_MEM_STEP                                          \
    JK_NEXT_ADDRESS                                          \
    "  ld.global.v4.f32 {%a, %b, %c, %d}, [%address];\n"     \
    "  add.f32 %a, %a, 0.37;\n"                              \
    "  st.global.v4.f32 [%address], {%b, %c, %d, %a};\n"

#define JK_PTX_HEADER ".version 6.0\n.target sm_50\n.address_size 64\n"

/* In the order of jk_load. Each is a module of its own, with one kernel called "load". */
#define JK_CUDA_MODULES                                                                     \
    {JK_PTX_HEADER JK_KERNEL("load", JK_TWICE(JK_TWICE(JK_TWICE(JK_TWICE(JK_MUL_STEP))))),  \
     JK_PTX_HEADER JK_KERNEL("load", JK_TWICE(JK_TWICE(JK_MEM_STEP))),                      \
     JK_PTX_HEADER JK_KERNEL("load", JK_TWICE(JK_TWICE(JK_TWICE(JK_TWICE(JK_SIN_STEP)))))}
// clang-format on
