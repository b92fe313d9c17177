// Prints a hash of one product of floats for each vector instruction set that the host has.
#include <stdio.h>

#include <random>
#include <string_view>

#include "product.cpp"

using namespace devval_sim::cube;

int main() {
    constexpr uint32_t kSide = 32, kDepth = 600, kBlocks = kDepth / 8;
    std::mt19937 random;
    std::vector<float> operands(2 * kSide * kDepth), result(kSide * kSide);
    for (float& value : operands) value = std::normal_distribution<float>()(random);
    const auto bytes = [](float& first) { return reinterpret_cast<uint8_t*>(&first); };
    const Product product{
        {bytes(operands[0]), Format::kFloat, kSide, kBlocks * kFractalBytes, kFractalBytes},
        {bytes(operands[kSide * kDepth]), Format::kFloat, kSide, kFractalBytes, 2 * kFractalBytes},
        kDepth,
        bytes(result[0]),
        kSide * kResultRowBytes,
        false,
        nullptr};
    for (int vectors = 0; vectors <= static_cast<int>(best_host_vectors()); ++vectors) {
        product.compute(static_cast<HostVectors>(vectors));
        const std::string_view all(reinterpret_cast<const char*>(result.data()),
                                   result.size() * sizeof(float));
        printf("%zx\n", std::hash<std::string_view>()(all));
    }
}
