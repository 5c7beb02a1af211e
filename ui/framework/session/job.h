#pragma once

#include "core/base/cancel.h"

#include <QObject>

#include <functional>
#include <memory>

namespace tensorstep::ui {

/// Runs work on a background thread and hands its result to the UI thread. Starting again cancels the earlier work and
/// drops its result, and so does destruction, so `done` may use the Job's owner. The work itself may outlive the
/// owner: it captures by value.
class Job : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;
    ~Job() override;

    /// `work(const CancelFlag&)` returns what `done` takes. If it throws, `failed` is emitted instead.
    template <class Work, class Done>
    void start(Work work, Done done)
    {
        launch([work = std::move(work), done = std::move(done)](const CancelFlag& cancel) mutable -> Delivery {
            auto result = std::make_shared<decltype(work(cancel))>(work(cancel));
            return [done = std::move(done), result]() mutable { done(std::move(*result)); };
        });
    }

    void cancel();
    bool isRunning() const { return ticket_ != nullptr; }

    /// Whether any job of the application has a result still to come.
    static bool anyRunning();

signals:
    void failed(const QString& message);

private:
    using Delivery = std::function<void()>;
    struct Ticket;

    void launch(std::function<Delivery(const CancelFlag&)> work);
    void finish(const Delivery& delivery);

    std::shared_ptr<Ticket> ticket_;
};

} // namespace tensorstep::ui
