#pragma once

#include "core/model/model.h"

#include <QObject>

#include <optional>
#include <vector>

namespace tensorstep::layout {
struct NodeSet;
} // namespace tensorstep::layout

namespace tensorstep::ui {

/// Where the user is looking.
struct Place {
    /// The subgraph that the graph and the lists show. The node and the tensor are in it.
    int subgraph = 0;
    std::optional<NodeId> node;
    /// The tensor that the value views show: the selected one, or a selected node's first output.
    std::optional<TensorId> tensor;
    /// A flat element of that tensor.
    std::optional<int64_t> element;
    /// A group of the graph, in place of a node. The tensor is then its last node's.
    std::shared_ptr<const layout::NodeSet> group;

    bool operator==(const Place&) const = default;
};

/// The one selection that links all panels, with back and forward. It never holds anything that the model lacks.
class Selection : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    const Place& place() const { return place_; }
    int subgraph() const { return place_.subgraph; }
    /// Set when a node is selected; otherwise the place's group, or else `tensor`, is what is selected.
    std::optional<NodeId> node() const { return place_.node; }
    std::optional<TensorId> tensor() const { return place_.tensor; }
    std::optional<int64_t> element() const { return place_.element; }

    void selectNode(NodeId id);
    void selectTensor(TensorId id, std::optional<int64_t> element = {});
    /// Moves within the shown tensor, keeping the rest of the selection and adding nothing to the history.
    void selectElement(std::optional<int64_t> element);
    void showSubgraph(int subgraph);
    void clear() { go({place_.subgraph}); }
    void go(const Place& place);
    /// For the debugger: a run of such moves takes one entry in the history.
    void follow(const Place& place);
    /// Whether the debugger made the last move.
    bool isFollowing() const { return following_; }

    bool canGoBack() const { return !back_.empty(); }
    bool canGoForward() const { return !forward_.empty(); }
    void goBack() { travel(back_, forward_); }
    void goForward() { travel(forward_, back_); }

    Place placeOf(NodeId id) const;
    /// Forgets everything, and emits nothing: the panels hear of the new model instead.
    void reset(ModelPtr model);

signals:
    void changed();

private:
    bool isValid(const Place& place) const;
    void move(const Place& place, bool remembers);
    void travel(std::vector<Place>& from, std::vector<Place>& to);

    ModelPtr model_;
    Place place_;
    bool following_ = false;
    std::vector<Place> back_;
    std::vector<Place> forward_;
};

} // namespace tensorstep::ui
