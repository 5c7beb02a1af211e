#include "core/kernels/support/broadcast.h"

#include "core/base/limits.h"

#include <cassert>

namespace tensorstep::kernels {

Broadcast::Broadcast(const Node& node, std::initializer_list<int> positions)
{
    assert(positions.size() <= kMaxInputs);
    std::array<const Shape*, kMaxInputs> inputs{};
    size_t count = 0;
    for (const int position : positions) {
        const Shape& input = node.input(position).shape();
        node.requireInput(widenTo(input), position, "has shape {}, which does not broadcast with {}", input, shape_);
        inputs[count++] = &input;
    }
    planAxes(std::span(inputs).first(count));
}

Broadcast::Broadcast(const std::vector<Shape>& shapes)
{
    assert(shapes.size() <= kMaxInputs);
    std::vector<const Shape*> inputs;
    for (const Shape& input : shapes) {
        require(widenTo(input), "shape {} does not broadcast with {}", input, shape_);
        inputs.push_back(&input);
    }
    planAxes(inputs);
}

/// Leaves the shape as it was when `input` does not fit.
bool Broadcast::widenTo(const Shape& input)
{
    const int shared = std::min(shape_.rank(), input.rank());
    const auto compatible = [](int64_t a, int64_t b) { return a == b || a == 1 || b == 1; };
    if (!std::equal(input.rbegin(), input.rbegin() + shared, shape_.rbegin(), compatible)) {
        return false;
    }
    shape_.insert(shape_.begin(), input.rank() - shared, 1);
    std::transform(input.rbegin(), input.rend(), shape_.rbegin(), shape_.rbegin(),
                   [](int64_t a, int64_t b) { return a == 1 ? b : a; });
    return true;
}

void Broadcast::planAxes(std::span<const Shape* const> inputs)
{
    require(shape_.rank() <= limits::kRank, "rank {} is over the limit of {}", shape_.rank(), limits::kRank);
    if (shape_.count() == 0) {
        return;
    }
    Offsets inner{1, 1, 1};
    for (int fromEnd = 1; fromEnd <= shape_.rank(); ++fromEnd) {
        Axis axis{.extent = shape_[shape_.rank() - fromEnd]};
        if (axis.extent == 1) {
            continue;
        }
        bool continuesLast = !axes_.empty();
        for (size_t i = 0; i < inputs.size(); ++i) {
            const Shape& input = *inputs[i];
            if (fromEnd <= input.rank() && input[input.rank() - fromEnd] != 1) {
                axis.stride[i] = inner[i];
                inner[i] *= axis.extent;
            }
            continuesLast = continuesLast && axis.stride[i] == axes_.back().stride[i] * axes_.back().extent;
        }
        if (continuesLast) {
            axes_.back().extent *= axis.extent;
        } else {
            axes_.push_back(axis);
        }
    }
    if (axes_.empty()) {
        axes_.emplace_back();
    }
}

void Broadcast::forEachRun(const std::function<void(const Run&)>& visit) const
{
    if (axes_.empty()) {
        return;
    }
    Run run{.length = axes_[0].extent, .step = axes_[0].stride};
    std::array<int64_t, limits::kRank> position{};
    for (const int64_t total = shape_.count(); run.output < total; run.output += run.length) {
        visit(run);
        for (size_t axis = 1; axis < axes_.size(); ++axis) {
            const bool wraps = ++position[axis] == axes_[axis].extent;
            for (int i = 0; i < kMaxInputs; ++i) {
                run.input[i] += axes_[axis].stride[i] * (wraps ? 1 - axes_[axis].extent : 1);
            }
            if (!wraps) {
                break;
            }
            position[axis] = 0;
        }
    }
}

Broadcast::Offsets Broadcast::inputsAt(int64_t output) const
{
    Offsets offsets{};
    for (const Axis& axis : axes_) {
        for (int i = 0; i < kMaxInputs; ++i) {
            offsets[i] += output % axis.extent * axis.stride[i];
        }
        output /= axis.extent;
    }
    return offsets;
}

} // namespace tensorstep::kernels
