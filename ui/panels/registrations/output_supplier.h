#pragma once

#include "core/model/model.h"
#include "ui/framework/session/job.h"

class QWidget;

namespace tensorstep::ui {

class Session;

/// Gives a node all its outputs, so that the run skips it.
class OutputSupplier : public QObject {
public:
    explicit OutputSupplier(Session& session);

    /// Real zeros, in the shapes that the file declares.
    void supplyZeros(NodeId id);
    /// Output i gets input i, or the last input, as it is when the node is reached. Runs up to the node first.
    void supplyInputs(NodeId id);
    /// Asks for a file for each output.
    void supplyFiles(NodeId id, QWidget* parent);

    /// Whether the user has given every output of the node.
    bool isSupplied(NodeId id) const;

private:
    std::vector<TensorId> outputsOf(NodeId id) const;
    void copyInputs(NodeId id);

    Session* session_;
    Job job_;
    /// The node to which the run is on its way.
    std::optional<NodeId> awaited_;
};

} // namespace tensorstep::ui
