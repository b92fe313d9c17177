// Operators over whole tensors, as in `dst = src0 + src1`.
#pragma once

#include "ascendc/compare.h"
#include "ascendc/elementwise.h"

namespace AscendC {

// An operator cannot be told its line, so the runtime finds it in the debug information.
#define DEVVAL_SIM_OPERATOR(symbol, Result, Name, ...)                                             \
    template <typename T>                                                                          \
    TensorExpression<T> operator symbol(const LocalTensor<T>& left, const LocalTensor<T>& right) { \
        return {left, right,                                                                       \
                [](const devval_sim::UntypedTensor& untyped, const TensorExpression<T>& sources) { \
                    const LocalTensor<Result> dst(untyped);                                        \
                    Name(dst, sources.left, sources.right, __VA_ARGS__, Site{});                   \
                }};                                                                                \
    }
DEVVAL_SIM_OPERATOR(+, T, Add, dst.GetSize())
DEVVAL_SIM_OPERATOR(-, T, Sub, dst.GetSize())
DEVVAL_SIM_OPERATOR(*, T, Mul, dst.GetSize())
DEVVAL_SIM_OPERATOR(/, T, Div, dst.GetSize())
DEVVAL_SIM_OPERATOR(&, T, And, dst.GetSize())
DEVVAL_SIM_OPERATOR(|, T, Or, dst.GetSize())
DEVVAL_SIM_OPERATOR(<, uint8_t, Compare, CMPMODE::LT, sources.left.GetSize())
DEVVAL_SIM_OPERATOR(>, uint8_t, Compare, CMPMODE::GT, sources.left.GetSize())
DEVVAL_SIM_OPERATOR(<=, uint8_t, Compare, CMPMODE::LE, sources.left.GetSize())
DEVVAL_SIM_OPERATOR(>=, uint8_t, Compare, CMPMODE::GE, sources.left.GetSize())
DEVVAL_SIM_OPERATOR(==, uint8_t, Compare, CMPMODE::EQ, sources.left.GetSize())
DEVVAL_SIM_OPERATOR(!=, uint8_t, Compare, CMPMODE::NE, sources.left.GetSize())
#undef DEVVAL_SIM_OPERATOR

}  // namespace AscendC
