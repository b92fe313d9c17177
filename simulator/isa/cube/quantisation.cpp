#include "quantisation.h"

#include <math.h>

#include <algorithm>

#include "devval_sim/element_types.h"

namespace devval_sim::cube {
namespace {

// The 64 bits of a column's quantisation parameters.
struct ScaleBits {
    // The chip keeps 10 bits of the float's fraction.
    float scale() const { return float_from(bits & 0xffffe000); }
    // The offset is a signed number of 9 bits.
    int32_t offset() const { return static_cast<int32_t>((bits >> 37 & 0x1ff) ^ 0x100) - 0x100; }
    bool is_signed() const { return bits >> 46 & 1; }

    // If bit 36 is set, an integer is first shifted right by 1 to 16 places and saturated to 16 bits.
    float to_float(int32_t value) const {
        if (bits >> 36 & 1)
            value = std::clamp<int32_t>(value >> ((bits >> 32 & 15) + 1), INT16_MIN, INT16_MAX);
        return static_cast<float>(value);
    }

    uint8_t to_byte(float scaled) const {
        const int32_t rounded =
            std::clamp<int32_t>(saturate<int16_t>(nearbyintf(scaled)), -256, 255) + offset();
        return is_signed() ? std::clamp(rounded, INT8_MIN, INT8_MAX) : std::clamp(rounded, 0, UINT8_MAX);
    }

    uint64_t bits;
};

template <typename To, typename From, typename Convert>
void convert_each(void* to, const void* from, uint32_t count, bool rectifies, Convert convert) {
#pragma omp simd
    for (size_t index = 0; index < count; ++index) {
        const From value = static_cast<const From*>(from)[index];
        static_cast<To*>(to)[index] = convert((rectifies & (value < 0)) ? From{0} : value);
    }
}

}  // namespace

bool check_conversion(Call call, QuantMode_t mode, const Tensor& to, const Tensor& from) {
    const bool is_float = from.element == Element::kFloat, is_integer = from.element == Element::kInt32;
    const bool is_to_byte = to.element_bits == 8;
    const char* suitable = nullptr;
    bool suits = false;
    if ((is_float || is_integer) && to.element == from.element && to.is_global) {
        suitable = "NoQuant", suits = mode == NoQuant;
    } else if (is_float && to.element == Element::kHalf) {
        suitable = "F322F16", suits = mode == F322F16;
    } else if (is_float && to.element == Element::kBfloat16) {
        suitable = "F322BF16", suits = mode == F322BF16;
    } else if (is_float && is_to_byte) {
        suitable = "QF322B8_PRE or VQF322B8_PRE", suits = mode == QF322B8_PRE || mode == VQF322B8_PRE;
    } else if (is_integer && to.element == Element::kHalf) {
        suitable = "DEQF16 or VDEQF16", suits = mode == DEQF16 || mode == VDEQF16;
    } else if (is_integer && is_to_byte) {
        suitable = "REQ8 or VREQ8", suits = mode == REQ8 || mode == VREQ8;
    }
    if (!suitable) {
        report(error(call), "%s does not take %s in L0C to %s in %s", call.name, type_name(from),
               type_name(to), to.is_global ? "global memory" : "L1");
    } else if (!suits) {
        report(error(call), "%s from %s to %s needs a quantPre of %s", call.name, type_name(from),
               type_name(to), suitable);
    }
    return suits;
}

bool check_scale(Call call, uint64_t parameters) {
    const float scale = ScaleBits{parameters}.scale();
    if (scale == 0 || isnormal(scale)) return true;
    report(error(call, "the lower 32 bits of the parameter are those of a float"),
           "%s: the scale is %g, but the chip takes no infinite, NaN or subnormal one", call.name, scale);
    return false;
}

void Quantisation::convert(void* to, const void* from, uint32_t column, uint32_t count) const {
    const auto same = [](auto value) { return value; };
    if (mode == NoQuant) {
        return is_from_integers ? convert_each<int32_t, int32_t>(to, from, count, rectifies, same)
                                : convert_each<float, float>(to, from, count, rectifies, same);
    }
    if (mode == F322F16) {
        return convert_each<uint16_t, float>(to, from, count, rectifies,
                                             [](float value) { return HalfFormat::encode(value); });
    }
    if (mode == F322BF16) {
        return convert_each<uint16_t, float>(to, from, count, rectifies,
                                             [](float value) { return BrainFormat::encode(value); });
    }
    for (uint32_t index = 0; index < count; ++index) {
        const ScaleBits parameters{table ? table[column + index] : scalar};
        const float value = is_from_integers ? parameters.to_float(static_cast<const int32_t*>(from)[index])
                                             : static_cast<const float*>(from)[index];
        const float scaled = rectifies && value < 0 ? 0 : value * parameters.scale();
        if (mode == DEQF16 || mode == VDEQF16) {
            static_cast<uint16_t*>(to)[index] = HalfFormat::encode(scaled);
        } else {
            static_cast<uint8_t*>(to)[index] = parameters.to_byte(scaled);
        }
    }
}

}  // namespace devval_sim::cube
