// The window's Worker and Jobs, busy enough for ThreadSanitizer to find a race.

#include "tests/support/sample_models.h"
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"
#include "ui/framework/session/job.h"
#include "ui/framework/session/worker.h"

#include <QSignalSpy>
#include <QTest>

#include <future>

using namespace tensorstep;
using namespace tensorstep::test;

class ThreadsTest : public QObject {
    Q_OBJECT

private slots:
    void workerServesRequestsBetweenTheSlicesOfARun()
    {
        using Target = ui::Worker::Target;
        CancelFlag pause;
        ui::Worker worker;
        std::promise<void> started;
        worker.command([&](Target& target) {
            target.debugger = std::make_unique<Debugger>(
                loadedOn(nestedLoopModel(1 << 30, 1 << 30).build(), {}, {.stepLimit = int64_t{1} << 60}));
            target.debugger->startRun({});
            started.set_value();
            do {
                target.debugger->proceed(std::chrono::milliseconds(1), pause);
                worker.serveRequests();
            } while (target.debugger->stop().reason == StopReason::Running);
        });
        started.get_future().wait();

        const auto ask = [&](void (ui::Worker::*send)(ui::Worker::Task)) {
            const auto answer = std::make_shared<std::promise<SnapshotPtr>>();
            (worker.*send)([answer](Target& target) { answer->set_value(target.debugger->snapshot()); });
            return answer->get_future().get();
        };
        int64_t step = 0;
        for (int count = 0; count < 50; ++count) {
            const SnapshotPtr snapshot = ask(&ui::Worker::request);
            QVERIFY(snapshot->execution.step >= step);
            step = snapshot->execution.step;
            QCOMPARE(snapshot->stop.reason, StopReason::Running);
        }
        pause.request();
        QCOMPARE(ask(&ui::Worker::command)->stop.reason, StopReason::Paused);
    }

    void onlyTheLatestWorkOfALivingJobIsDelivered()
    {
        constexpr int kStarts = 200;
        const LoadedScenario scenario = loadedOn(nestedLoopModel(2, 3).build());
        std::vector<int> delivered;
        ui::Job job;
        for (int start = 1; start <= kStarts; ++start) {
            const auto work = [scenario, start](const CancelFlag& cancel) {
                return Player(scenario).play({}, cancel) ? 0 : start;
            };
            job.start(work, [&](int result) { delivered.push_back(result); });
            ui::Job().start(work, [&](int) { delivered.push_back(-1); });
        }
        QTRY_VERIFY(!ui::Job::anyRunning());
        QCOMPARE(delivered, std::vector<int>{kStarts});
    }

    void jobReportsWhatItsWorkThrows()
    {
        ui::Job job;
        const QSignalSpy failures(&job, &ui::Job::failed);
        job.start([](const CancelFlag&) -> int { fail("no {}", "luck"); }, [](int) {});
        QTRY_COMPARE(failures.size(), 1);
        QCOMPARE(failures[0][0].toString(), "no luck");
    }
};

TENSORSTEP_TEST(ThreadsTest)
#include "threads_test.moc"
