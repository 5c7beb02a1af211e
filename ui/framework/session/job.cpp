#include "ui/framework/session/job.h"

#include "ui/framework/widgets/text.h"

#include <QCoreApplication>
#include <QThreadPool>

#include <mutex>

namespace tensorstep::ui {
namespace {

int runningJobs = 0;

/// Held while a closure is given to Qt for another thread, which then waits for it. Qt orders the two as well, but in a
/// way that ThreadSanitizer cannot see.
std::mutex handover;

void awaitHandover()
{
    const std::scoped_lock lock(handover);
}

QThreadPool& pool()
{
    // Enough threads that a long comparison cannot hold up a layout. The application waits for them as it goes.
    static auto* instance = [] {
        QThreadPool* global = QThreadPool::globalInstance();
        global->setMaxThreadCount(std::max(global->maxThreadCount(), 8));
        return global;
    }();
    return *instance;
}

} // namespace

struct Job::Ticket {
    CancelFlag cancel;
};

Job::~Job()
{
    cancel();
}

void Job::cancel()
{
    if (ticket_) {
        ticket_->cancel.request();
        ticket_ = nullptr;
        --runningJobs;
    }
}

bool Job::anyRunning()
{
    return runningJobs > 0;
}

void Job::launch(std::function<Delivery(const CancelFlag&)> work)
{
    cancel();
    ticket_ = std::make_shared<Ticket>();
    ++runningJobs;
    const std::scoped_lock giving(handover);
    // `this` is used only on the UI thread, and only while the ticket is not cancelled, which the destructor does.
    pool().start([this, application = QCoreApplication::instance(), ticket = ticket_, work = std::move(work)] {
        awaitHandover();
        Delivery delivery;
        try {
            ticket->cancel.throwIfRequested();
            delivery = work(ticket->cancel);
        } catch (const Cancelled&) {
            delivery = [] {};
        } catch (const std::bad_alloc&) {
            delivery = [this] { emit failed(tr("Out of memory")); };
        } catch (const std::exception& error) {
            delivery = [this, message = toMessage(error.what())] { emit failed(message); };
        }
        if (!ticket->cancel.requested()) {
            const std::scoped_lock returning(handover);
            QMetaObject::invokeMethod(application, [this, ticket, delivery = std::move(delivery)] {
                awaitHandover();
                if (!ticket->cancel.requested()) {
                    finish(delivery);
                }
            });
        }
    });
}

void Job::finish(const Delivery& delivery)
{
    ticket_ = nullptr;
    --runningJobs;
    try {
        delivery();
    } catch (const std::exception& error) {
        emit failed(toMessage(error.what()));
    }
}

} // namespace tensorstep::ui
