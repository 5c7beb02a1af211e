#include "ui/panels/values/tensor_files.h"

#include "core/base/text.h"
#include "core/io/csv.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "ui/framework/session/waiting_dialog.h"
#include "ui/framework/tensor_display/shown_tensor.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/text.h"

#include <QFileInfo>
#include <QWidget>

namespace tensorstep::ui {
namespace {

QString saveTensor(const TensorValue& tensor, const QString& path, bool real, const CancelFlag& cancel)
{
    require(static_cast<bool>(tensor.value), "{} has no value to save. {}", tensorNumber(tensor.id).toStdString(),
            tensor.absence.toStdString());
    const QString suffix = QFileInfo(path).suffix().toLower();
    const bool dequantizes = real && tensor.mapping.isQuantized() && (suffix == "npy" || suffix == "csv");
    const Tensor value = dequantizes ? tensor.mapping.dequantize(tensor.value) : tensor.value;
    cancel.throwIfRequested();
    if (suffix == "csv") {
        writeCsv(toPath(path), value, cancel);
    } else {
        (suffix == "npy" ? writeNpy : writeRaw)(toPath(path), value);
    }
    return (dequantizes ? QObject::tr("Saved the real values of %1 in %2") : QObject::tr("Saved %1 as stored in %2"))
        .arg(tensorNumber(tensor.id), path);
}

QString saveConstants(const ValueSource& source, const QString& path, const CancelFlag& cancel)
{
    const Model& model = *source.snapshot().model;
    NpzWriter file(toPath(path));
    int64_t saved = 0;
    int64_t leftOut = 0;
    for (TensorId id; id.subgraph < std::ssize(model.subgraphs); ++id.subgraph) {
        for (id.tensor = 0; model.contains(id); ++id.tensor) {
            if (!model.at(id).isConstant()) {
                continue;
            }
            cancel.throwIfRequested();
            if (const Tensor value = source.describe(id, cancel).value; value && hasNumpyForm(value.type())) {
                file.add(fileStem(id).toStdString(), value);
                ++saved;
            } else {
                ++leftOut;
            }
        }
    }
    cancel.throwIfRequested();
    file.commit();
    const QString notice = QObject::tr("Saved %1 in %2").arg(toText(countOf(saved, "constant")), path);
    return leftOut == 0 ? notice : QObject::tr("%1; %2 could not be read or stored").arg(notice).arg(leftOut);
}

} // namespace

TensorFiles::TensorFiles(Session& session, QWidget* parent) : QObject(parent), session_(&session), parent_(parent) {}

std::optional<TensorId> TensorFiles::selected() const
{
    const std::optional<TensorId> id = session_->selection().tensor();
    if (!id) {
        session_->reportNotice(tr("Select a tensor first."));
    }
    return id;
}

void TensorFiles::saveSelected(bool real)
{
    const std::optional<TensorId> id = selected();
    if (!id) {
        return;
    }
    const ValueSource source = session_->values();
    const QString path = askSavePath(parent_, tr("Save Tensor"), fileStem(*id) + ".npy",
                                     tr("NumPy array (*.npy);;CSV (*.csv);;Raw bytes (*.bin)"));
    if (!path.isEmpty()) {
        runExport(tr("Saving the tensor…"), [source, id, path, real](const CancelFlag& cancel) {
            return saveTensor(source.describe(*id, cancel), path, real, cancel);
        });
    }
}

void TensorFiles::saveWeights()
{
    if (!session_->model()) {
        session_->reportNotice(tr("Open a model first (Ctrl+O)."));
        return;
    }
    const ValueSource source = session_->values();
    const QString name = QFileInfo(session_->model()->path).completeBaseName();
    const QString path =
        askSavePath(parent_, tr("Save All Weights"), name + "_weights.npz", tr("NumPy arrays (*.npz)"));
    if (!path.isEmpty()) {
        runExport(tr("Saving the weights…"),
                  [source, path](const CancelFlag& cancel) { return saveConstants(source, path, cancel); });
    }
}

void TensorFiles::replaceSelected()
{
    const std::optional<TensorId> id = selected();
    if (!id) {
        return;
    }
    const ModelPtr model = session_->model();
    const QString path = askOpenPath(parent_, tr("Replace %1").arg(tensorNumber(*id)),
                                     tr("Values (*.npy *.npz *.csv *.txt *.bin *.raw *.png *.jpg *.jpeg *.bmp *.webp "
                                        "*.tif *.tiff *.wav);;All files (*)"));
    if (!path.isEmpty() && model == session_->model()) {
        session_->editFromFile(*id, path);
    }
}

void TensorFiles::runExport(const QString& title, std::function<QString(const CancelFlag&)> work)
{
    auto* job = new Job(this);
    auto* waiting = new WaitingDialog(*job, *parent_);
    waiting->show(title);
    connect(job, &Job::failed, session_, &Session::reportError);
    connect(job, &Job::failed, job, &QObject::deleteLater);
    job->start(std::move(work), [this, job, waiting](const QString& notice) {
        waiting->hide();
        session_->reportNotice(notice);
        job->deleteLater();
    });
}

} // namespace tensorstep::ui
