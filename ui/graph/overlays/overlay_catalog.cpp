#include "ui/graph/overlays/overlay_catalog.h"

namespace tensorstep::ui {

size_t OverlayCatalog::indexOf(const QString& id) const
{
    return std::ranges::find(sources_, id, &OverlaySource::id) - sources_.begin();
}

void OverlayCatalog::offer(OverlaySource source)
{
    const size_t index = indexOf(source.id);
    sources_.resize(std::max(sources_.size(), index + 1));
    sources_[index] = std::move(source);
    emit changed();
}

void OverlayCatalog::withdraw(const QString& id)
{
    if (const size_t index = indexOf(id); index >= standardOverlays().size() && index < sources_.size()) {
        sources_.erase(sources_.begin() + static_cast<std::ptrdiff_t>(index));
        chosen_ = chosen_ == index ? 0 : chosen_ - (chosen_ > index ? 1 : 0);
        emit changed();
    }
}

void OverlayCatalog::choose(const QString& id)
{
    if (const size_t index = indexOf(id); index < sources_.size() && index != chosen_) {
        chosen_ = index;
        emit changed();
    }
}

} // namespace tensorstep::ui
