#pragma once

#include "ui/framework/tensor_display/colour_scale.h"

#include <functional>
#include <map>

namespace tensorstep::ui {

/// The colour ranges that the user has set, shared by the image and the histogram.
class ChosenRanges {
public:
    std::optional<ColourRange> of(TensorId id) const
    {
        const auto found = ranges_.find(id);
        return found != ranges_.end() ? std::optional(found->second) : std::nullopt;
    }

    /// Without a range, the automatic one applies again.
    void choose(TensorId id, std::optional<ColourRange> range)
    {
        if (range) {
            ranges_[id] = *range;
        } else {
            ranges_.erase(id);
        }
        for (const auto& listener : listeners_) {
            listener();
        }
    }

    const std::map<TensorId, ColourRange>& all() const { return ranges_; }
    /// For another model. Tells nobody.
    void clear() { ranges_.clear(); }
    /// The listeners are panels, which all live as long as their window.
    void onChange(std::function<void()> listener) { listeners_.push_back(std::move(listener)); }

private:
    std::map<TensorId, ColourRange> ranges_;
    std::vector<std::function<void()>> listeners_;
};

} // namespace tensorstep::ui
