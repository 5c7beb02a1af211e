#pragma once

#include "ui/framework/session/session.h"

namespace tensorstep::ui {

/// Writes tensors to files and reads them back, in the background. Each call asks for the file.
class TensorFiles : public QObject {
public:
    TensorFiles(Session& session, QWidget* parent);

    /// As .npy, CSV or raw bytes, by the name's suffix. `real` dequantizes, except for raw bytes.
    void saveSelected(bool real);
    /// Every constant with its edits, as stored.
    void saveWeights();
    void replaceSelected();

private:
    std::optional<TensorId> selected() const;
    /// `work` returns the notice. A later export does not cancel an earlier one.
    void runExport(const QString& title, std::function<QString(const CancelFlag&)> work);

    Session* session_;
    QWidget* parent_;
};

} // namespace tensorstep::ui
