#include "ui/framework/session/selection.h"

namespace tensorstep::ui {
namespace {

constexpr size_t kHistoryLength = 200;

} // namespace

Place Selection::placeOf(NodeId id) const
{
    Place place{.subgraph = id.subgraph, .node = id};
    if (model_ && model_->contains(id) && !model_->at(id).outputs.empty() && model_->at(id).outputs[0] >= 0) {
        place.tensor = {id.subgraph, model_->at(id).outputs[0]};
    }
    return place;
}

void Selection::selectNode(NodeId id)
{
    go(placeOf(id));
}

void Selection::selectTensor(TensorId id, std::optional<int64_t> element)
{
    go({.subgraph = id.subgraph, .tensor = id, .element = element});
}

void Selection::selectElement(std::optional<int64_t> element)
{
    if (place_.tensor && element != place_.element) {
        place_.element = element;
        emit changed();
    }
}

void Selection::showSubgraph(int subgraph)
{
    if (subgraph != place_.subgraph) {
        go({subgraph});
    }
}

void Selection::go(const Place& place)
{
    following_ = false;
    move(place, true);
}

void Selection::move(const Place& place, bool remembers)
{
    if (place == place_ || !isValid(place)) {
        return;
    }
    if (remembers) {
        if (back_.size() == kHistoryLength) {
            back_.erase(back_.begin());
        }
        back_.push_back(place_);
        forward_.clear();
    }
    place_ = place;
    emit changed();
}

void Selection::follow(const Place& place)
{
    move(place, !std::exchange(following_, true));
}

void Selection::reset(ModelPtr model)
{
    model_ = std::move(model);
    place_ = {};
    following_ = false;
    back_.clear();
    forward_.clear();
}

bool Selection::isValid(const Place& place) const
{
    return model_ && place.subgraph >= 0 && place.subgraph < std::ssize(model_->subgraphs) &&
           (!place.node || (place.node->subgraph == place.subgraph && model_->contains(*place.node))) &&
           (!place.tensor || (place.tensor->subgraph == place.subgraph && model_->contains(*place.tensor))) &&
           place.element.value_or(0) >= 0;
}

void Selection::travel(std::vector<Place>& from, std::vector<Place>& to)
{
    if (!from.empty()) {
        to.push_back(std::exchange(place_, from.back()));
        from.pop_back();
        following_ = false;
        emit changed();
    }
}

} // namespace tensorstep::ui
