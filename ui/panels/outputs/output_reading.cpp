#include "ui/panels/outputs/output_reading.h"

#include "ui/framework/widgets/text.h"

#include <QObject>

namespace tensorstep::ui {

OutputReading readOutput(const ValueSource& values, std::optional<int> position, const ResultOptions& options,
                         InputScene earlier, const CancelFlag& cancel)
{
    const Snapshot& snapshot = values.snapshot();
    const std::vector<int>& ports = snapshot.model->subgraphs[snapshot.entry].outputs;
    OutputReading reading{{}, std::move(earlier), position.value_or(0)};
    InputScene& input = reading.scene;
    if (input.inputs != snapshot.inputs) {
        input = {snapshot.inputs};
        if (snapshot.inputs && snapshot.loaded) {
            input.scene = sceneOf(*snapshot.loaded, snapshot.invocation, *snapshot.inputs, WithPicture::Yes);
            input.photo = takePhoto(input.scene);
        }
    }
    std::vector<Tensor> outputs;
    std::ranges::transform(ports, std::back_inserter(outputs),
                           [&](int tensor) { return values.value({snapshot.entry, tensor}, cancel); });
    const Results results = decodeResults(*snapshot.model, snapshot.entry, outputs, input.scene, options, cancel);
    const Result* result = position ? results.of(ports[*position]) : results.main();
    if (result != nullptr && !position) {
        reading.position = static_cast<int>(std::ranges::find(ports, result->tensors[0]) - ports.begin());
    }
    const TensorValue output = values.describe({snapshot.entry, ports[reading.position]}, cancel);
    if (result == nullptr) {
        reading.shown.note = output.absence;
        return reading;
    }
    const bool showsPhoto = input.scene && (input.scene->isSurelyPicture || options.showAs != "auto");
    reading.shown = prepareResult(snapshot.entry, *result, output.value, showsPhoto ? input.photo : QImage());
    reading.shown.addNote(toSentence(results.refusal));
    reading.isOnPicture = showsPhoto && !input.scene->isNoise && result->kind != ResultKind::Classes &&
                          result->kind != ResultKind::Values;
    if (input.scene && !input.scene->guessedRange.empty()) {
        reading.shown.addNote(
            QObject::tr("The picture was scaled to %1, which is a guess; the Inputs panel has other ranges.")
                .arg(toText(input.scene->guessedRange)));
    }
    if (output.edited || output.dependsOnSupplied) {
        reading.shown.addNote(QObject::tr("This result rests on values that you supplied."));
    }
    return reading;
}

} // namespace tensorstep::ui
