// Pairs of samples are taken as complex points, which go through a mixed-radix FFT of half the length; a last pass
// untangles the result. Every rounding shows in an integer result, so the order of the stages, and of the operations
// within one, is part of the definition. It is that of KISS FFT, of which Debian ships no fixed-point build.

#include "core/kernels/micro/real_fft.h"

#include "core/base/error.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace tensorstep::kernels {
namespace {

/// Integers are fractions of their type's range. Products round to nearest, and sums wrap.
template <class T>
struct Arithmetic {
    using Complex = typename RealFft<T>::Complex;
    static constexpr bool kIsFixed = std::is_integral_v<T>;
    using Product = std::conditional_t<kIsFixed, int64_t, T>;

    static T rounded(Product product)
    {
        if constexpr (kIsFixed) {
            constexpr int kBits = std::numeric_limits<T>::digits;
            return static_cast<T>((product + (Product{1} << (kBits - 1))) >> kBits);
        } else {
            return product;
        }
    }

    static T half(decltype(T() + T()) value)
    {
        if constexpr (kIsFixed) {
            return static_cast<T>(value >> 1);
        } else {
            return value / 2;
        }
    }

    static Complex unit(double angle)
    {
        const auto part = [](double value) {
            return static_cast<T>(kIsFixed ? std::floor(0.5 + std::numeric_limits<T>::max() * value) : value);
        };
        return {part(std::cos(angle)), part(std::sin(angle))};
    }

    static Complex sum(Complex a, Complex b) { return {T(a.real + b.real), T(a.imaginary + b.imaginary)}; }
    static Complex difference(Complex a, Complex b) { return {T(a.real - b.real), T(a.imaginary - b.imaginary)}; }
    static Complex conjugate(Complex a) { return {a.real, T(-a.imaginary)}; }
    static Complex timesI(Complex a) { return {T(-a.imaginary), a.real}; }
    static Complex overI(Complex a) { return {a.imaginary, T(-a.real)}; }

    static Complex scaled(Complex a, Product factor)
    {
        return {rounded(a.real * factor), rounded(a.imaginary * factor)};
    }

    static Complex product(Complex a, Complex b)
    {
        const Product real = b.real;
        const Product imaginary = b.imaginary;
        return {rounded(a.real * real - a.imaginary * imaginary), rounded(a.real * imaginary + a.imaginary * real)};
    }

    /// Makes room for a sum of `terms`.
    static Complex shrunk(Complex a, int terms)
    {
        return kIsFixed ? scaled(a, std::numeric_limits<T>::max() / terms) : a;
    }

    using Points = std::array<Complex, 5>;

    static Points threePoint(const Points& x, Complex root)
    {
        const Complex both = sum(x[1], x[2]);
        const Complex middle = difference(x[0], {half(both.real), half(both.imaginary)});
        const Complex offset = timesI(scaled(difference(x[1], x[2]), root.imaginary));
        return {sum(x[0], both), sum(middle, offset), difference(middle, offset)};
    }

    static Points fourPoint(const Points& x, bool inverse)
    {
        const Complex evens = sum(x[0], x[2]);
        const Complex odds = sum(x[1], x[3]);
        const Complex middle = difference(x[0], x[2]);
        const Complex offset = (inverse ? timesI : overI)(difference(x[1], x[3]));
        return {sum(evens, odds), sum(middle, offset), difference(evens, odds), difference(middle, offset)};
    }

    static Points fivePoint(const Points& x, Complex root, Complex square)
    {
        const Complex outer = sum(x[1], x[4]);
        const Complex inner = sum(x[2], x[3]);
        const Complex outerGap = difference(x[1], x[4]);
        const Complex innerGap = difference(x[2], x[3]);
        const auto middle = [&](Complex a, Complex b) {
            return sum(sum(x[0], scaled(outer, a.real)), scaled(inner, b.real));
        };
        const Complex first = middle(root, square);
        const Complex second = middle(square, root);
        const Complex firstOffset =
            sum(overI(scaled(outerGap, root.imaginary)), overI(scaled(innerGap, square.imaginary)));
        const Complex secondOffset =
            sum(timesI(scaled(outerGap, square.imaginary)), overI(scaled(innerGap, root.imaginary)));
        return {sum(x[0], sum(outer, inner)), difference(first, firstOffset), sum(second, secondOffset),
                difference(second, secondOffset), sum(first, firstOffset)};
    }

    /// The DFT of the first `radix` points.
    static Points butterfly(const Points& x, int radix, std::span<const Complex> roots, bool inverse)
    {
        const size_t step = roots.size() / radix;
        switch (radix) {
        case 2: return {sum(x[0], x[1]), difference(x[0], x[1])};
        case 3: return threePoint(x, roots[step]);
        case 4: return fourPoint(x, inverse);
        default: return fivePoint(x, roots[step], roots[2 * step]);
        }
    }
};

} // namespace

template <class T>
RealFft<T>::RealFft(int64_t length, bool inverse) : inverse_(inverse), order_{0}
{
    const int64_t points = length / 2;
    int64_t rest = points;
    for (const int radix : {4, 2, 3, 5}) {
        for (; rest > 1 && rest % radix == 0; rest /= radix) {
            radices_.insert(radices_.begin(), radix);
        }
    }
    require(length % 2 == 0 && points > 1 && rest == 1,
            "its fft_length is {}, but TFLite Micro needs an even length from 4 with no prime factor above 5", length);

    for (const int radix : radices_) {
        std::vector<size_t> longer;
        for (int residue = 0; residue < radix; ++residue) {
            for (const size_t point : order_) {
                longer.push_back(point * radix + residue);
            }
        }
        order_ = std::move(longer);
    }
    const double halfTurn = inverse ? std::numbers::pi : -std::numbers::pi;
    const auto count = static_cast<double>(points);
    for (int64_t i = 0; i < points; ++i) {
        roots_.push_back(Arithmetic<T>::unit(2 * halfTurn * static_cast<double>(i) / count));
    }
    for (int64_t i = 0; i <= points / 2; ++i) {
        untangling_.push_back(Arithmetic<T>::unit(halfTurn * (static_cast<double>(i) / count + 0.5)));
    }
}

template <class T>
auto RealFft<T>::complexFft(const std::vector<Complex>& points) const -> std::vector<Complex>
{
    using A = Arithmetic<T>;
    std::vector<Complex> data(points.size());
    std::ranges::transform(order_, data.begin(), [&](size_t point) { return points[point]; });
    // Each stage joins `radix` neighbouring transforms of `part` points into one.
    size_t part = 1;
    for (const int radix : radices_) {
        const size_t whole = part * radix;
        const size_t rootStep = data.size() / whole;
        for (size_t first = 0; first < data.size(); first += whole) {
            for (size_t bin = 0; bin < part; ++bin) {
                typename A::Points x{A::shrunk(data[first + bin], radix)};
                for (int i = 1; i < radix; ++i) {
                    x[i] = A::product(A::shrunk(data[first + bin + i * part], radix), roots_[i * bin * rootStep]);
                }
                x = A::butterfly(x, radix, roots_, inverse_);
                for (int i = 0; i < radix; ++i) {
                    data[first + bin + i * part] = x[i];
                }
            }
        }
        part = whole;
    }
    return data;
}

template <class T>
void RealFft<T>::forward(std::span<const T> signal, std::span<T> spectrum) const
{
    using A = Arithmetic<T>;
    const size_t count = order_.size();
    std::vector<Complex> points(count);
    for (size_t i = 0; i < signal.size(); ++i) {
        (i % 2 == 0 ? points[i / 2].real : points[i / 2].imaginary) = signal[i];
    }
    points = complexFft(points);
    const auto store = [&](size_t bin, T real, T imaginary) {
        spectrum[2 * bin] = real;
        spectrum[2 * bin + 1] = imaginary;
    };
    const Complex sums = A::shrunk(points[0], 2);
    store(0, T(sums.real + sums.imaginary), 0);
    store(count, T(sums.real - sums.imaginary), 0);
    for (size_t bin = 1; bin <= count / 2; ++bin) {
        const Complex low = A::shrunk(points[bin], 2);
        const Complex high = A::shrunk(A::conjugate(points[count - bin]), 2);
        const Complex even = A::sum(low, high);
        const Complex odd = A::product(A::difference(low, high), untangling_[bin]);
        store(bin, A::half(even.real + odd.real), A::half(even.imaginary + odd.imaginary));
        store(count - bin, A::half(even.real - odd.real), A::half(odd.imaginary - even.imaginary));
    }
}

template <class T>
void RealFft<T>::backward(std::span<const T> spectrum, std::span<T> signal) const
{
    using A = Arithmetic<T>;
    const size_t count = order_.size();
    const auto at = [&](size_t bin) { return Complex{spectrum[2 * bin], spectrum[2 * bin + 1]}; };
    std::vector<Complex> points(count);
    points[0] = A::shrunk({T(at(0).real + at(count).real), T(at(0).real - at(count).real)}, 2);
    for (size_t bin = 1; bin <= count / 2; ++bin) {
        const Complex low = A::shrunk(at(bin), 2);
        const Complex high = A::shrunk(A::conjugate(at(count - bin)), 2);
        const Complex even = A::sum(low, high);
        const Complex odd = A::product(A::difference(low, high), untangling_[bin]);
        points[bin] = A::sum(even, odd);
        points[count - bin] = A::conjugate(A::difference(even, odd));
    }
    points = complexFft(points);
    // Integers have shrunk on the way.
    const T divisor = A::kIsFixed ? 1 : static_cast<T>(2 * count);
    for (size_t i = 0; i < count; ++i) {
        signal[2 * i] = points[i].real / divisor;
        signal[2 * i + 1] = points[i].imaginary / divisor;
    }
}

template <class T>
void RealFft<T>::transform(std::span<const T> in, std::span<T> out) const
{
    if (inverse_) {
        backward(in, out);
    } else {
        forward(in, out);
    }
}

template class RealFft<float>;
template class RealFft<int16_t>;
template class RealFft<int32_t>;

} // namespace tensorstep::kernels
