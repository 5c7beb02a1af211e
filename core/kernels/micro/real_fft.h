#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tensorstep::kernels {

/// The FFT of a real signal with the roundings of TFLite Micro's, in float, int16_t or int32_t. A spectrum holds the
/// real and the imaginary part of each of length / 2 + 1 bins. The inverse is divided by the length. So is an
/// integer spectrum, a part at each stage, so that it stays in range.
template <class T>
class RealFft {
public:
    struct Complex {
        T real;
        T imaginary;
    };

    /// Fails unless the length is even and has no prime factor above 5.
    RealFft(int64_t length, bool inverse);

    /// A signal that is too short is padded with zeros.
    void transform(std::span<const T> in, std::span<T> out) const;

private:
    void forward(std::span<const T> signal, std::span<T> spectrum) const;
    void backward(std::span<const T> spectrum, std::span<T> signal) const;
    std::vector<Complex> complexFft(const std::vector<Complex>& points) const;

    bool inverse_;
    /// Of the stages, in the order in which they run.
    std::vector<int> radices_;
    /// The point that starts at each place.
    std::vector<size_t> order_;
    std::vector<Complex> roots_;
    /// The turns that separate the spectra of the even and the odd samples.
    std::vector<Complex> untangling_;
};

} // namespace tensorstep::kernels
