#pragma once

#include "core/runtime/node.h"

#include <array>
#include <functional>

namespace tensorstep::kernels {

/// Walks an output of any rank in order, with the matching elements of up to three broadcast inputs.
/// Neighbouring axes that broadcast alike are merged, so equal shapes make a single run.
class Broadcast {
public:
    static constexpr int kMaxInputs = 3;
    using Offsets = std::array<int64_t, kMaxInputs>;

    /// Consecutive output elements, along which each input advances by 0 or 1.
    struct Run {
        int64_t output = 0;
        int64_t length = 0;
        Offsets input{};
        Offsets step{};
    };

    /// Over the node's inputs at `positions`. Fails, naming the operand, when their shapes do not broadcast.
    Broadcast(const Node& node, std::initializer_list<int> positions);
    explicit Broadcast(const std::vector<Shape>& shapes);

    const Shape& shape() const { return shape_; }
    void forEachRun(const std::function<void(const Run&)>& visit) const;
    /// The element of each input that one output element reads.
    Offsets inputsAt(int64_t output) const;

private:
    struct Axis {
        int64_t extent = 1;
        Offsets stride{};
    };

    bool widenTo(const Shape& input);
    void planAxes(std::span<const Shape* const> inputs);

    Shape shape_;
    /// Innermost first.
    std::vector<Axis> axes_;
};

/// Output 0 is `combine` of inputs 0 and 1, broadcast.
template <class In, class Out, class Combine>
void mapBinary(Node& node, Combine combine)
{
    const Broadcast broadcast(node, {0, 1});
    const In* left = node.in<In>(0).data();
    const In* right = node.in<In>(1).data();
    Out* out = node.out<Out>(0, broadcast.shape()).data();
    broadcast.forEachRun([&](const Broadcast::Run& run) {
        for (int64_t i = 0; i < run.length; ++i) {
            out[run.output + i] = combine(left[run.input[0] + i * run.step[0]], right[run.input[1] + i * run.step[1]]);
        }
    });
}

/// Output 0 is `transform` of each element of input 0.
template <class In, class Out, class Transform>
void mapUnary(Node& node, Transform transform)
{
    const std::span<const In> in = node.in<In>(0);
    std::transform(in.begin(), in.end(), node.out<Out>(0, node.input(0).shape()).begin(), transform);
}

} // namespace tensorstep::kernels
